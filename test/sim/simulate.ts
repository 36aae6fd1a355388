import { runClient } from './client.ts';
import { Cluster, type PlantedBug } from './cluster.ts';

/** Faults are injected for this long. After that the cluster has `MAX_HEALING_MS` to clean up everything. */
const FAULTY_MS = 45_000;
const MAX_HEALING_MS = 10 * 60_000;

/** Even with a restart on top, this is under half of the shortest TTL, so a live run must lose nothing. */
const MAX_OUTAGE_MS = 8_000;

/** Causes one outage at a time, with room between outages for renewals to catch up. */
async function causeOutages(cluster: Cluster) {
  const { chance, vault, clock } = cluster;
  while (cluster.isFaulty) {
    await clock.sleep(chance.between(2_000, 12_000));
    const lengthMs = chance.between(200, MAX_OUTAGE_MS);
    const part = chance.pick(['store', 'vault', 'database', 'brokers']);
    cluster.isStoreDown = part === 'store';
    vault.isSealed = part === 'vault';
    vault.isDatabaseDown = part === 'database';
    if (part === 'brokers') cluster.killAllReplicasFor(lengthMs);
    await clock.sleep(lengthMs);
    cluster.isStoreDown = vault.isSealed = vault.isDatabaseDown = false;
    await clock.sleep(6_000);
  }
}

/** Runs one seed, and returns what the judge saw. */
export async function simulate(seed: number, bug?: PlantedBug) {
  const cluster = new Cluster(seed, bug);
  const { chance, clock, judge, vault } = cluster;
  void causeOutages(cluster);
  let clientsLeft = chance.between(3, 6);
  for (let count = clientsLeft; count > 0; count--) {
    void clock
      .sleep(chance.between(0, FAULTY_MS / 2))
      .then(() => runClient(cluster, chance.between(1_000, FAULTY_MS)))
      .then(() => (clientsLeft -= 1));
  }
  await clock.advance(FAULTY_MS);

  cluster.isFaulty = false;
  const healedBy = clock.now() + MAX_HEALING_MS;
  const isClean = () => clientsLeft === 0 && judge.records.size + vault.users.size + vault.guards.size === 0;
  while (clock.now() < healedBy && !isClean() && judge.violations.length === 0) {
    await clock.advance(5_000);
    await judge.checkCounters(cluster.store);
  }
  if (judge.violations.length === 0) judge.checkNothingIsLeft();
  return { violations: judge.violations, history: judge.history };
}
