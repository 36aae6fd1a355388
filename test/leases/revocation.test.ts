import { describe, expect, it } from 'vitest';
import { LEASE_STATES, moveTo } from '../../src/leases/model/lease.ts';
import { LANE_CONCURRENCY } from '../../src/leases/replica/concurrency-limiter.ts';
import { readDoc } from '../support/docs.ts';
import { codeOf, createWorld, MINUTE, OPERATOR, SECOND } from './world.ts';

async function withFailingRevocation() {
  const world = createWorld({ roles: { db: { ttlMs: 600 * MINUTE, guarded: false, maxLeases: 1 } } });
  const run = await world.begin();
  const opened = await run.open();
  world.fake.failing.add('revoke');
  await run.end();
  return { world, run, opened };
}

describe('revocation', () => {
  it('backs off up to 5 minutes, is stuck from the sixth failure, and goes on until it works', async () => {
    const { world, run, opened } = await withFailingRevocation();
    await world.clock.advance(16 * SECOND);
    expect(await world.lease(opened)).toMatchObject({ state: 'revoking', failures: 5 });
    await world.clock.advance(15 * SECOND);
    expect(await world.lease(opened)).toMatchObject({
      state: 'stuck',
      failures: 6,
      lastError: 'revoke is down',
    });

    await world.clock.advance(30 * MINUTE);
    const times = world.fake.timesOf('revoke');
    const gaps = times.slice(1).map((time, index) => time - times[index]);
    expect(gaps[0]).toBeLessThanOrEqual(SECOND);
    expect(Math.max(...gaps)).toBeLessThanOrEqual(5 * MINUTE);
    expect(gaps.at(-1)).toBeGreaterThanOrEqual(4 * MINUTE);
    expect((await run.state()).state).toBe('ending');

    world.fake.failing.clear();
    await world.clock.advance(5 * MINUTE);
    expect((await world.lease(opened)).state).toBe('revoked');
    expect((await run.state()).state).toBe('ended');
  });

  it('keeps to its backoff however often the client asks', async () => {
    const { world, run, opened } = await withFailingRevocation();
    for (let repeat = 0; repeat < 10; repeat++) await Promise.all([run.close(opened), run.end()]);
    expect(world.fake.timesOf('revoke')).toHaveLength(1);
  });

  it("counts against the role's quota until it is confirmed", async () => {
    const { world } = await withFailingRevocation();
    expect(await codeOf((await world.begin()).open())).toBe('quota_exceeded');
  });

  it('can be abandoned by an operator once stuck, and is then not called revoked', async () => {
    const { world, run, opened } = await withFailingRevocation();
    const abandon = () =>
      world.broker.operator.abandonLease(OPERATOR, opened.lease.id, 'database is retired');
    expect(await codeOf(abandon())).toBe('lease_not_stuck');

    await world.clock.advance(MINUTE);
    expect((await abandon()).lease).toMatchObject({
      state: 'abandoned',
      abandonment: { by: 'ops', reason: 'database is retired' },
    });
    expect((await run.state()).state).toBe('ended');
    const attempts = world.fake.timesOf('revoke').length;
    await world.clock.advance(9 * MINUTE);
    expect(world.fake.timesOf('revoke')).toHaveLength(attempts);
  });

  it('keeps the record of a lease whose provider is no longer configured', async () => {
    const world = createWorld();
    const run = await world.begin();
    const opened = await run.open();
    world.policy.providers.clear();
    await run.end();
    await world.clock.advance(20 * MINUTE);
    expect(await world.lease(opened)).toMatchObject({
      state: 'stuck',
      lastError: expect.stringContaining('not configured'),
    });
  });

  it('on a hanging target is bounded, answers in time, and delays no renewal', async () => {
    const world = createWorld({ roles: { db: {}, other: { target: 'other', ttlMs: 4 * SECOND } } });
    const [backlog, bystander] = [await world.begin(), await world.begin()];
    for (let count = 0; count < 100; count++) await backlog.open();
    const kept = await bystander.open('other');
    let hanging = 0;
    world.policy.providers.get('fake')!.revoke = () => new Promise(() => (hanging += 1));

    let receipt;
    void backlog.end().then((answer) => (receipt = answer));
    await world.clock.advance(4.5 * SECOND);
    expect(receipt.run.state).toBe('ending');
    await world.clock.advance(MINUTE);
    expect(hanging).toBe(LANE_CONCURRENCY);
    expect(world.isAlive(kept)).toBe(true);
  });

  it('is not claimed for a credential that cannot be revoked', async () => {
    const world = createWorld({ roles: { db: { revocable: false, guarded: false } } });
    const run = await world.begin();
    const opened = await run.open();
    expect((await run.end()).leases).toMatchObject([
      { expiresAt: opened.expiresAt, lease: { state: 'released' } },
    ]);
    expect(world.isAlive(opened)).toBe(true);
  });

  it('by an operator under a live run is reported to the client as a loss', async () => {
    const world = createWorld();
    const run = await world.begin();
    const opened = await run.open();
    await world.broker.closeLease(OPERATOR, opened.lease.id);
    expect(await run.heartbeat()).toMatchObject({
      activeIds: [],
      lost: [{ reason: 'operator', state: 'revoked' }],
    });
  });
});

it('a lease moves only as the table in the docs says', () => {
  const rows = readDoc('docs/getting-started/guarantees.md').split('\n');
  for (const from of LEASE_STATES) {
    const next = rows.find((row) => row.startsWith(`| \`${from}\` `))!.split('|')[3];
    for (const to of LEASE_STATES) {
      const move = () => moveTo({ state: from } as any, to, 0);
      if (next.includes(`\`${to}\``)) expect(move().state).toBe(to);
      else expect(move, `${from} to ${to}`).toThrow('cannot go');
    }
  }
});
