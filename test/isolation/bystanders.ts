// Runs that only want to live on while something else happens to their broker.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Site } from './site.ts';

const RUNS = 3;
const HEARTBEAT_INTERVAL_MS = 50;
const LOGIN_INTERVAL_MS = 1_000;

export interface Harm {
  /** Every heartbeat that failed or reported a loss, and every login that Postgres refused. */
  harms: string[];
  heartbeatsMs: number[];
}

export async function startBystanders({ broker, postgres }: Site) {
  const jobs = await Promise.all(
    Array.from({ length: RUNS }, async () => {
      const run = await broker.begin();
      return { run, login: (await run.open('healthy')).data };
    }),
  );
  const harm: Harm = { harms: [], heartbeatsMs: [] };
  const stopped = new AbortController();

  async function repeat(intervalMs: number, step: (job: (typeof jobs)[number]) => Promise<void>) {
    for (let turn = 0; !stopped.signal.aborted; turn++) {
      await step(jobs[turn % RUNS]).catch((error) => harm.harms.push(String(error.cause ?? error)));
      await sleep(intervalMs);
    }
  }
  async function heartbeat({ run }) {
    const sentAt = performance.now();
    const { status, body, text } = await run.heartbeat();
    harm.heartbeatsMs.push(performance.now() - sentAt);
    if (status !== 200 || body.lost_leases.length > 0) throw new Error(text);
  }
  async function logIn({ login }) {
    if (!(await postgres.accepts(login))) throw new Error(`${login.username} is refused`);
  }

  const loops = [repeat(HEARTBEAT_INTERVAL_MS, heartbeat), repeat(LOGIN_INTERVAL_MS, logIn)];
  return {
    async stop(): Promise<Harm> {
      stopped.abort();
      await Promise.all(loops);
      for (const job of jobs) await logIn(job).catch((error) => harm.harms.push(String(error)));
      return harm;
    },
  };
}
