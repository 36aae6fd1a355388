// What a mass revocation on a slow mount, and a flood of opens, do to runs that only want to live on.
import { setTimeout as sleep } from 'node:timers/promises';
import { Postgres } from '../test/support/postgres.ts';
import { waitFor } from '../test/support/processes.ts';
import { setUpDatabase, vaultRole } from '../test/support/stack.ts';
import { BrokerProcess, TOKEN_ROLE } from '../test/support/sublet.ts';
import { Valkey } from '../test/support/valkey.ts';
import { Vault } from '../test/support/vault.ts';
import { hold, median, quantile, show } from './support/figures.ts';
import { rateOf, Refusal, SubletTarget, timeOf, times } from './support/load.ts';
import { startSlowProxy } from './support/slow-proxy.ts';
import { setUpTokenRole } from './support/token-role.ts';

const TTL_MS = 10_000;
const BYSTANDERS = 20;
const TOKENS_A_BYSTANDER = 25;
const DOOMED_RUNS = 1_000;
const LEASES_A_DOOMED_RUN = 5;
const REVOCATION_MS = 200;
const FLOODERS = 1_500;
const FLOOD_MS = 20_000;

/** Runs with a guard, a Postgres login and tokens, all with a short TTL. */
async function startBystanders(address: string, postgres: Postgres) {
  const target = new SubletTarget(address);
  const runs = await times(BYSTANDERS, async () => {
    const run = await target.begin();
    await times(TOKENS_A_BYSTANDER, () => target.open(run, 'api'));
    return { run, login: (await target.open(run, 'orders')).data };
  });
  return {
    close: () => target.close(),
    async watch(name: string, event: () => Promise<unknown>): Promise<void> {
      const heartbeatsMs: number[] = [];
      const missed = new Set<string>();
      let leastLifeMs = Infinity;
      let isOver = false;
      const ending = event().finally(() => (isOver = true));
      for (let turn = 0; !isOver; turn++) {
        const { run, login } = runs[turn % runs.length]!;
        heartbeatsMs.push(await timeOf(() => target.heartbeat(run)));
        const askedAt = Date.now();
        for (const lease of (await target.call('GET', '/v1/runs/self', run)).leases) {
          if (lease.state !== 'active') missed.add(lease.id);
          leastLifeMs = Math.min(leastLifeMs, Date.parse(lease.expires_at) - askedAt);
        }
        if (!(await postgres.accepts(login))) missed.add(login.username);
        await sleep(50);
      }
      await ending;
      console.log(name);
      show(
        'heartbeats',
        `median ${median(heartbeatsMs).toFixed(1)} ms, p99 ${quantile(heartbeatsMs, 0.99).toFixed(0)} ms`,
      );
      show(`least life left, of ${TTL_MS} ms`, `${leastLifeMs} ms`);
      hold('renewals missed', `${missed.size}`, '0', missed.size === 0 && leastLifeMs > 0);
    },
  };
}

async function endAtOnce(
  broker: BrokerProcess,
  target: SubletTarget,
  runs: readonly string[],
): Promise<void> {
  await Promise.all(runs.map((run) => target.end(run)));
  const revoked = () => broker.metric('sublet_leases{role="job",state="revoked"}');
  await waitFor(
    'the revocations',
    async () => (await sleep(500, true)) && (await revoked()) === runs.length * LEASES_A_DOOMED_RUN,
    300_000,
  );
}

/** Each flooder waits as long as a refusal tells it to. */
async function flood(target: SubletTarget, runs: readonly string[]): Promise<string> {
  const until = Date.now() + FLOOD_MS;
  let [served, refused] = [0, 0];
  await times(FLOODERS, async (number) => {
    while (Date.now() < until) {
      try {
        await target.open(runs[number % runs.length]!, 'job');
        served += 1;
      } catch (error) {
        if (!(error instanceof Refusal) || error.status !== 503 || !error.retryAfter) throw error;
        refused += 1;
        await sleep(Number(error.retryAfter) * 1_000);
      }
    }
  });
  return `${served} served, ${refused} refused with 503 and Retry-After`;
}

export default async function measure(): Promise<void> {
  const [vault, valkey, postgres] = await Promise.all([Vault.start(), Valkey.start(), Postgres.start()]);
  const ttl = `${TTL_MS / 1_000}s`;
  await setUpDatabase(vault, postgres, { orders: { ttl } });
  const roles = { orders: vaultRole('database/creds/orders'), api: { ...TOKEN_ROLE, with: { ttl } } };
  const { config, env } = await setUpTokenRole(vault, valkey.url, { roles });
  const slow = await startSlowProxy(vault.address, '/revoke-accessor', REVOCATION_MS);
  const { vault: provider } = config.providers;
  const broker = await BrokerProcess.start(
    {
      ...config,
      providers: { vault: { ...provider, guard: { ttl } }, slow: { ...provider, address: slow.address } },
      roles: { ...roles, job: { ...config.roles.job, provider: 'slow' } },
    },
    env,
  );
  const target = new SubletTarget(broker.address);
  const doomed: string[] = [];
  const beginDoomed = async () => {
    const run = await target.begin();
    await times(LEASES_A_DOOMED_RUN, () => target.open(run, 'job'));
    doomed.push(run);
  };
  await rateOf(Array(8).fill(beginDoomed), DOOMED_RUNS);

  const bystanders = await startBystanders(broker.address, postgres);
  await bystanders.watch('At rest', () => sleep(TTL_MS));
  let tookMs = 0;
  await bystanders.watch(
    `${DOOMED_RUNS * LEASES_A_DOOMED_RUN} leases end at once, on a mount that takes ${REVOCATION_MS} ms to revoke`,
    async () => (tookMs = await timeOf(() => endAtOnce(broker, target, doomed))),
  );
  show('all were revoked after', `${(tookMs / 1_000).toFixed(0)} s`);
  const runs = await times(100, () => target.begin());
  let outcome = '';
  await bystanders.watch(
    `${FLOODERS} clients flood one mount with opens`,
    async () => (outcome = await flood(target, runs)),
  );
  show('opens', outcome);
  await Promise.all([bystanders.close(), target.close()]);
  slow.close();
}
