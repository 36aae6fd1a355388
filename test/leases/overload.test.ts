import { describe, expect, it } from 'vitest';
import { MAX_WAITING } from '../../src/leases/replica/concurrency-limiter.ts';
import { codeOf, createWorld, MINUTE, SECOND } from './world.ts';

const many = <T>(count: number, make: () => T) => Array.from({ length: count }, make);

describe('overload', () => {
  it('has opens beyond a full queue refused at once, with no record, while another target serves', async () => {
    const world = createWorld({
      roles: { db: {}, other: { target: 'other' } },
      limits: { maxLeasesPerRun: 2_000 },
    });
    const run = await world.begin();
    world.fake.mintMs = MINUTE;
    const queued = many(32 + MAX_WAITING, () => codeOf(run.open()));
    await world.clock.advance(SECOND);

    expect(await codeOf(run.open())).toBe('overloaded');
    expect(await run.leases()).toHaveLength(32 + MAX_WAITING);
    world.fake.mintMs = 0;
    expect(world.isAlive(await run.open('other'))).toBe(true);
    await world.clock.advance(10 * SECOND);
    expect((await Promise.all(queued)).filter((code) => code === 'overloaded')).toHaveLength(MAX_WAITING);
  });

  it('has opens go one at a time while the renewals of their target are late, and no longer', async () => {
    const world = createWorld({ roles: { db: {}, other: { target: 'other' } } });
    const run = await world.begin();
    await run.open();
    await world.stop();
    await world.clock.advance(40 * SECOND);
    world.start();
    await world.clock.advance(0);

    const mintsAfter = async (role: string) => {
      const before = world.fake.timesOf('mint').length;
      void many(10, () => codeOf(run.open(role)));
      await world.clock.advance(1);
      return world.fake.timesOf('mint').length - before;
    };
    world.fake.mintMs = 300;
    expect([await mintsAfter('db'), await mintsAfter('other')]).toEqual([1, 10]);
    await world.clock.advance(2 * SECOND);
    expect((await run.leases()).filter(({ state }) => state === 'active')).toHaveLength(21);
  });
});
