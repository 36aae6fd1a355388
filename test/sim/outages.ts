// The large faults: outages of each part, and losses of the store's data.
import type { Cluster } from './cluster.ts';
import { intervene } from './operator.ts';
import type { LossKind } from './store.ts';

/** Even with a restart on top, this is under half of the shortest TTL, so a live run must lose nothing. */
const MAX_OUTAGE_MS = 8_000;

/** Shorter, because a resume needs a ticket that has not expired, and a ticket may have a third of a TTL left. */
const MAX_OUTAGE_WITH_LOSS_MS = 2_000;

/** The kinds of loss that a seed may meet. Some seeds meet none, and some only ordinary failovers. */
const LOSS_MIXES: LossKind[][] = [
  [],
  ['failover'],
  ['failover'],
  ['rewind'],
  ['flush'],
  ['restore'],
  ['failover', 'rewind', 'flush', 'restore'],
];

async function takeDown(cluster: Cluster, part: string, lengthMs: number) {
  const { vault, store, clock } = cluster;
  store.isDown = part === 'store';
  vault.isSealed = part === 'vault';
  vault.isDatabaseDown = part === 'database';
  if (part === 'brokers') cluster.killAllReplicasFor(lengthMs);
  await clock.sleep(lengthMs);
  store.isDown = vault.isSealed = vault.isDatabaseDown = false;
}

/** Loses data, often just after an operator has ended something. */
async function loseData(cluster: Cluster, kind: LossKind) {
  const { chance, clock, store } = cluster;
  if (kind === 'failover') store.replicationDownSince = clock.now();
  if (chance.of(0.8)) void intervene(cluster);
  await clock.sleep(chance.between(0, 4_000));
  if (kind !== 'failover' || chance.of(0.8)) cluster.loseData(kind);
  store.replicationDownSince = undefined;
  const part = chance.pick(['nothing', 'store', kind === 'failover' ? 'store' : 'brokers']);
  await takeDown(cluster, part, chance.between(0, MAX_OUTAGE_WITH_LOSS_MS));
}

/** Causes one fault at a time, with room between faults for renewals and resumes to catch up. */
export async function causeOutages(cluster: Cluster) {
  const { chance, clock, store } = cluster;
  const losses = chance.pick(LOSS_MIXES);
  await clock.sleep(2_000);
  // The store's first epoch is older than any failover's reach.
  store.replicate();
  if (losses.includes('failover')) cluster.failoverChance = 0.1;
  for (;;) {
    await clock.sleep(chance.between(0, 8_000));
    if (!cluster.isFaulty) return;
    if (losses.length > 0 && chance.of(0.6)) await loseData(cluster, chance.pick(losses));
    else
      await takeDown(
        cluster,
        chance.pick(['store', 'vault', 'database', 'brokers']),
        chance.between(200, MAX_OUTAGE_MS),
      );
    await clock.sleep(7_000);
  }
}
