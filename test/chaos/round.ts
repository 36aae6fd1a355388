import { setTimeout as sleep } from 'node:timers/promises';
import { Chance } from '../sim/chance.ts';
import { waitFor } from '../support/processes.ts';
import { Clients } from './clients.ts';
import { FAULTS, faultsOf } from './faults.ts';
import { Judge } from './judge.ts';
import { ROLES, type Site, startSite } from './site.ts';

/** Longer than an interrupted open and the retries after a few failures take, and far shorter than `lasting`. */
const RETRIES_HAD_THEIR_TURN_MS = 120_000;

async function untilServing({ brokers }: Site) {
  for (const broker of brokers)
    await waitFor(
      'a broker',
      async () => (await broker.request('GET', '/readyz').catch(() => null))?.status === 200,
    );
}

/** The seed fixes the faults and their lengths. What they hit depends on the machine. */
export async function runChaos(
  seed: number,
  faultCount: number,
  say: (line: string) => void = () => undefined,
) {
  const site = await startSite();
  const chance = new Chance(seed);
  const judge = new Judge(site.postgres);
  const clients = new Clients(site.balancer.address, judge, new Chance(seed + 1));
  const faults = faultsOf(chance);
  clients.start();
  try {
    for (let count = 1; count <= faultCount; count++) {
      // The rest between faults is what lets renewals catch up, so that no two make one long outage.
      await sleep(chance.between(1_500, 2_500));
      const name = faults.next().value;
      const startedAt = Date.now();
      await FAULTS[name](site, chance.between(500, 3_500), chance);
      await untilServing(site);
      say(`${new Date(startedAt).toISOString()} fault ${count}, ${Date.now() - startedAt} ms: ${name}`);
    }
  } finally {
    await clients.stop();
    site.balancer.close();
  }

  const giveUpAt = Date.now() + RETRIES_HAD_THEIR_TURN_MS;
  let leftOver = await judge.leftOver(ROLES);
  while (leftOver.stillWorking.length > 0 && Date.now() < giveUpAt) {
    await sleep(500);
    leftOver = await judge.leftOver(ROLES);
  }
  return {
    site,
    runs: clients.runs,
    delivered: judge.delivered.size,
    accepted: judge.accepted,
    complaints: clients.complaints,
    neverReceived: leftOver.neverReceived,
    broken: {
      'logins refused under a live run': [...judge.refusedUnderLiveRun],
      'logins that work after their run': leftOver.stillWorking,
      'logins that worked after Sublet said revoked': [...judge.workedAfterRevoked],
    },
  };
}
