import { describe, expect, it } from 'vitest';
import { PLANTED_BUGS } from './planted-bugs.ts';
import { simulate } from './simulate.ts';

/** The same seeds guard the real code and must catch each planted bug, which shows what those seeds are worth. */
const SEEDS = Array.from({ length: 100 }, (_, index) => index + 1);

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

  it.for(Object.keys(PLANTED_BUGS))('catches %s', async (name) => {
    const [bug, symptom] = PLANTED_BUGS[name];
    let violations = '';
    for (const seed of SEEDS) {
      violations = (await simulate(seed, bug)).violations.join('\n');
      if (symptom.test(violations)) break;
    }
    expect(violations).toMatch(symptom);
  });
});
