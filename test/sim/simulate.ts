import type { Broker } from '../../src/leases/broker.ts';
import { Cluster, type Plant } from './cluster.ts';

const FAULTY_MS = 45_000;
const HEALING_MS = 10 * 60_000;

/** Under half of the shortest TTL even with a restart on top, so a live run must lose nothing. */
const MAX_OUTAGE_MS = 8_000;

const CALLER = { identity: 'ci', claims: {}, account: 'ci', job: null };

/** One outage at a time, with room between them for renewals to catch up. */
async function causeOutages(cluster: Cluster) {
  const { chance, vault, clock } = cluster;
  while (cluster.faulty) {
    await cluster.sleep(chance.between(2_000, 12_000));
    const lengthMs = chance.between(200, MAX_OUTAGE_MS);
    const kind = chance.pick(['store', 'vault', 'database', 'brokers']);
    [cluster.storeDown, vault.sealed, vault.databaseDown] = [
      kind === 'store',
      kind === 'vault',
      kind === 'database',
    ];
    if (kind === 'brokers') {
      cluster.allDownUntil = clock.now() + lengthMs;
      while (cluster.replicas.length > 0) cluster.replicas[0].kill();
    }
    await cluster.sleep(lengthMs);
    [cluster.storeDown, vault.sealed, vault.databaseDown] = [false, false, false];
    await cluster.sleep(6_000);
  }
}

/** Begins a run, opens and closes leases while it sends heartbeats, and then ends the run or vanishes. */
async function actAsClient(cluster: Cluster) {
  const { chance, clock, judge, vault } = cluster;
  const attempt = <T>(call: (broker: Broker) => Promise<T>) =>
    cluster.request(call).catch((error: Error & { code?: string }) => error);
  await cluster.sleep(chance.between(0, FAULTY_MS / 2));
  const begun = await attempt((broker) => broker.beginRun({ kind: 'identity', caller: CALLER }, {}));
  if (begun instanceof Error) return;
  const inRun = <T>(call: (broker: Broker, access: any) => Promise<T>) =>
    attempt(async (broker) => call(broker, await broker.authenticateRun(begun.token)));
  /** As the server does for Open and heartbeats. */
  const inKnownRun: typeof inRun = (call) =>
    attempt(async (broker) => call(broker, await broker.authenticateRun(begun.token, { useCache: true })));
  const held = new Set<any>();
  let isLive = true;

  async function open(idempotencyKey: string | undefined) {
    const leavesAt = clock.now() + (chance.of(0.2) ? chance.between(0, 2_000) : Infinity);
    const isCallerGone = () => !isLive || clock.now() > leavesAt;
    for (let tries = idempotencyKey ? 8 : 1; tries > 0 && !isCallerGone(); tries--) {
      const opened = await inKnownRun((broker, access) =>
        broker.openLease(access, 'self', { role: 'db', params: {}, idempotencyKey, isCallerGone }),
      );
      if (!(opened instanceof Error)) return (judge.onDelivery(opened), void held.add(opened));
      await cluster.sleep(700);
    }
  }

  const until = clock.now() + chance.between(1_000, FAULTY_MS);
  for (let step = 0; clock.now() < until; step++) {
    void inKnownRun((broker, access) => broker.heartbeat(access, 'self')).then((reply: any) => {
      if (isLive && (reply.code === 'run_ended' || reply.lost?.length > 0))
        judge.fail(`${begun.run.id} was alive, and was told of a loss`);
    });
    for (const { secret } of held)
      if (!vault.isLive(secret.data.id)) judge.fail(`${secret.data.id} died under a live run`);
    if (step === 0 || chance.of(0.25))
      for (let count = chance.between(1, 2); count > 0; count--)
        void open(chance.of(0.6) ? `${step}-${count}` : undefined);
    const [oldest] = held;
    if (oldest && chance.of(0.05))
      void (held.delete(oldest), inRun((broker, access) => broker.closeLease(access, oldest.lease.id)));
    else if (oldest && chance.of(0.2))
      void inRun((broker, access) => broker.renewLease(access, oldest.lease.id));
    await cluster.sleep(1_000);
  }
  isLive = false;
  if (chance.of(0.7)) await inRun((broker, access) => broker.endRun(access, 'self'));
}

/** Runs one seed, and returns what the judge saw. */
export async function simulate(seed: number, plant?: Plant) {
  const cluster = new Cluster(seed, plant);
  const { clock, judge, vault } = cluster;
  void causeOutages(cluster);
  let clients = cluster.chance.between(3, 6);
  for (let count = clients; count > 0; count--) void actAsClient(cluster).then(() => (clients -= 1));
  await clock.advance(FAULTY_MS);

  cluster.faulty = false;
  const isQuiet = () => clients === 0 && judge.records.size + vault.users.size + vault.guards.size === 0;
  for (
    let healedMs = 0;
    healedMs < HEALING_MS && !isQuiet() && judge.violations.length === 0;
    healedMs += 5_000
  ) {
    await clock.advance(5_000);
    await judge.checkCounters(cluster.store);
  }
  if (judge.violations.length === 0) judge.checkNothingIsLeft();
  return { violations: judge.violations, history: judge.history };
}
