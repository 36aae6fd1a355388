import { describe, expect, it } from 'vitest';
import type { Plant } from './cluster.ts';
import { simulate } from './simulate.ts';

const SEEDS = Array.from({ length: 100 }, (_, index) => index + 1);

function withoutConditions(kind: string): Plant {
  return ({ store }) => {
    const { commit } = store;
    const toothless = (condition) =>
      condition.kind === kind ? { kind: 'room', index: 'none', max: 1 } : condition;
    store.commit = (transaction) =>
      commit({ ...transaction, conditions: transaction.conditions.map(toothless) });
  };
}

/** A rare bug names the seed that last caught it, where the search begins. */
const PLANTS: Record<string, [plant: Plant, symptom: RegExp, firstSeed?: number]> = {
  'a revocation that is only queued': [
    ({ policy }) => {
      const provider = policy.providers.get('vault');
      const { revoke } = provider;
      provider.revoke = async (handle) => void revoke(handle).catch(() => undefined);
    },
    /called revoked early/,
  ],
  'quotas that are not checked in the write': [withoutConditions('room'), /broke a quota/],
  'no sweeper': [
    (_ports, cluster) => void (cluster.sweeps = false),
    /died under a live run|told of a loss|is still|outlived/,
  ],
  'an outage that is held against clients': [
    ({ store }) => void (store.markBrokerAlive = async () => 0),
    /told of a loss|died under a live run/,
    482,
  ],
  'a guard that is revoked during a mint that got no answer': [
    ({ policy }) => {
      const source = policy.roles.get('db').sourceFor().value;
      const { mint } = source;
      source.mint = (request) =>
        mint(request).catch((error) => Promise.reject(Object.assign(error, { unanswered: false })));
    },
    /outlived its run/,
    353,
  ],
};

describe('the simulation', () => {
  it('finds no broken promise in a fixed set of seeds', async () => {
    let history = '';
    for (const seed of SEEDS) {
      const result = await simulate(seed);
      expect(result.violations, `Replay with: npm run sim -- --seed ${seed}`).toEqual([]);
      history += result.history.join('\n');
    }
    for (const reason of ['closed', 'completed', 'heartbeat_timeout', 'caller_gone'])
      expect(history).toContain(`revoked ${reason}`);
    for (const reason of ['provider_error', 'open_interrupted'])
      expect(history).toContain(`failed ${reason}`);
  });

  it('replays a seed exactly', async () => {
    expect(await simulate(7)).toEqual(await simulate(7));
    expect(await simulate(7)).not.toEqual(await simulate(8));
  });

  it.for(Object.keys(PLANTS))('catches %s', async (name) => {
    const [plant, symptom, firstSeed = 1] = PLANTS[name];
    let seed = firstSeed;
    while (seed <= 1_000 && !symptom.test((await simulate(seed, plant)).violations.join())) seed += 1;
    expect(seed).toBeLessThanOrEqual(1_000);
    expect((await simulate(seed)).violations).toEqual([]);
  });
});
