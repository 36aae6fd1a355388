import { setTimeout as sleep } from 'node:timers/promises';
import type { Chance } from '../sim/chance.ts';
import { type Started, waitFor } from '../support/processes.ts';
import type { Site } from './site.ts';

/** Resolves once it has healed. */
type Fault = (site: Site, lastsMs: number, chance: Chance) => Promise<unknown>;

interface Restartable {
  process: Started;
  resume(): Promise<unknown>;
}

async function kill(victims: Restartable[], lastsMs: number) {
  await Promise.all(victims.map(({ process }) => process.stop()));
  await sleep(lastsMs);
  await Promise.all(victims.map((victim) => victim.resume()));
}

async function pause(victims: Restartable[], lastsMs: number) {
  for (const { process } of victims) process.signalGroup('SIGSTOP');
  await sleep(lastsMs);
  for (const { process } of victims) process.signalGroup('SIGCONT');
}

async function untilReplaced({ redis }: Site, primary: unknown) {
  await waitFor('a failover', async () => (await redis.primary()) !== primary, 60_000);
}

export const FAULTS: Record<string, Fault> = {
  'a broker is killed': (site, lastsMs, chance) => kill([chance.pick(site.brokers)], lastsMs),
  'both brokers are killed': (site, lastsMs) => kill(site.brokers, lastsMs),
  'a broker is paused': (site, lastsMs, chance) => pause([chance.pick(site.brokers)], lastsMs),
  'both brokers are paused': (site, lastsMs) => pause(site.brokers, lastsMs),
  async "Redis's primary is restarted"({ redis }) {
    await redis.awaitAgreement();
    await kill([await redis.primary()], 0);
  },
  async "Redis's primary is killed, and replaced"(site) {
    await site.redis.awaitAgreement();
    const primary = await site.redis.primary();
    await primary.stop();
    await untilReplaced(site, primary);
    await primary.resume();
  },
  async "Redis's primary is paused, and replaced"(site) {
    await site.redis.awaitAgreement();
    const primary = await site.redis.primary();
    primary.process.signalGroup('SIGSTOP');
    await untilReplaced(site, primary);
    primary.process.signalGroup('SIGCONT');
  },
  async "Redis's primary is replaced while it runs"(site) {
    await site.redis.awaitAgreement();
    const primary = await site.redis.primary();
    await waitFor('a sentinel to accept', () => site.redis.askForFailover());
    await untilReplaced(site, primary);
  },
  async 'Vault is sealed'({ vault }, lastsMs) {
    await vault.seal();
    await sleep(lastsMs);
    await vault.unseal();
  },
  'Vault is killed': ({ vault }, lastsMs) => kill([vault], lastsMs / 2),
  'Postgres is stopped': ({ postgres }, lastsMs) => kill([postgres], lastsMs),
};

/** Every kind comes once before any comes again, so that a short round has them all. */
export function* faultsOf(chance: Chance): Generator<string, never> {
  for (;;) {
    const left = Object.keys(FAULTS);
    while (left.length > 0) yield left.splice(chance.between(0, left.length - 1), 1)[0];
  }
}
