// What live runs cost one broker, at the client library's default of one heartbeat every 10 s.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'undici';
import { baseConfig, BrokerProcess, TOKEN_ROLE } from '../test/support/sublet.ts';
import { Valkey } from '../test/support/valkey.ts';
import { hold, median, quantile, show } from './support/figures.ts';
import { rateOf, SubletTarget } from './support/load.ts';
import { cpuSecondsOf, residentMbOf } from './support/usage.ts';

const SIZES = [3_000, 30_000];
const INTERVAL_MS = 10_000;
const TIMEOUT_SECONDS = 30;
/** Longer than the heartbeat timeout, so that whatever the broker does for each run at that interval is included. */
const MEASURED_MS = 40_000;
/** Few enough to fit the limit on open files. A load balancer also carries many runs on one connection. */
const CONNECTIONS = 1_000;
const TICK_MS = 5;

/** Sends each run's heartbeat once in each interval, evenly spread, until `stop` is called. */
function startHeartbeats(address: string, runs: readonly string[]) {
  const clients = Array.from(
    { length: CONNECTIONS },
    () => new Client(address, { keepAliveTimeout: 60_000 }),
  );
  const tally = { latenciesMs: [] as number[], failures: 0 };
  let [position, owed, tickedAt] = [0, 0, performance.now()];

  async function send(number: number): Promise<void> {
    const sentAt = performance.now();
    const headers = { authorization: `Bearer ${runs[number]}` };
    const reply = await clients[number % CONNECTIONS]!.request({
      method: 'POST',
      path: '/v1/runs/self/heartbeat',
      headers,
    });
    await reply.body.dump();
    if (reply.statusCode !== 200) throw new Error(`A heartbeat got ${reply.statusCode}`);
    tally.latenciesMs.push(performance.now() - sentAt);
  }
  const timer = setInterval(() => {
    const now = performance.now();
    owed += (runs.length * (now - tickedAt)) / INTERVAL_MS;
    tickedAt = now;
    for (; owed >= 1; owed--) {
      position = (position + 1) % runs.length;
      send(position).catch(() => (tally.failures += 1));
    }
  }, TICK_MS);
  return {
    tally,
    async stop(): Promise<void> {
      clearInterval(timer);
      await Promise.all(clients.map((client) => client.close()));
    },
  };
}

export default async function measure(): Promise<void> {
  const valkey = await Valkey.start();
  const roles = { api: { ...TOKEN_ROLE, with: { ttl: '5m' } } };
  const broker = await BrokerProcess.start(baseConfig({ store: valkey.url, roles }));
  const pid = broker.process.child.pid!;
  const target = new SubletTarget(broker.address);
  const runs: string[] = [];
  const heartbeats = startHeartbeats(broker.address, runs);
  const addRun = async (): Promise<void> => {
    const run = await target.begin(TIMEOUT_SECONDS);
    runs.push(run);
    await target.open(run, 'api');
  };

  const costsMs: number[] = [];
  for (const size of SIZES) {
    await rateOf(Array(4).fill(addRun), size - runs.length);
    await sleep(INTERVAL_MS);
    const { tally } = heartbeats;
    tally.latenciesMs = [];
    const cpuBefore = cpuSecondsOf(pid);
    await sleep(MEASURED_MS);
    const cpuMs = (cpuSecondsOf(pid) - cpuBefore) * 1000;
    const { latenciesMs, failures } = tally;
    const live = await broker.metric('sublet_runs{state="active"}');
    costsMs.push(cpuMs / latenciesMs.length);

    console.log(`${size} live runs, each with one lease`);
    show(
      'heartbeats',
      `${Math.round(latenciesMs.length / (MEASURED_MS / 1000))} a second, median ${median(latenciesMs).toFixed(1)} ms, p99 ${quantile(latenciesMs, 0.99).toFixed(0)} ms`,
    );
    hold(
      'failed heartbeats and ended runs',
      `${failures + size - live!}`,
      '0',
      failures === 0 && live === size,
    );
    hold(
      "the broker's CPU",
      `${((100 * cpuMs) / MEASURED_MS).toFixed(0)} % of one core`,
      '100 %',
      cpuMs < MEASURED_MS,
    );
    show("the broker's resident memory", `${residentMbOf(pid).toFixed(0)} MB`);
    show("all of the broker's CPU, for each heartbeat", `${costsMs.at(-1)!.toFixed(3)} ms`);
  }
  const growth = costsMs[1]! / costsMs[0]!;
  hold(`cost of a heartbeat, relative to ${SIZES[0]} runs`, `${growth.toFixed(2)}x`, '1.00x', growth <= 1);
  await Promise.all([heartbeats.stop(), target.close()]);
}
