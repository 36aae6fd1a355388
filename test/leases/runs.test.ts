import { describe, expect, it } from 'vitest';
import { CALLER, codeOf, createWorld, MINUTE, OPERATOR, SECOND } from './world.ts';

const TIMEOUT = { heartbeatTimeoutMs: 30 * SECOND };

describe('a run', () => {
  it('ends exactly one heartbeat timeout after it was last heard from', async () => {
    const world = createWorld();
    const run = await world.begin(TIMEOUT);
    const opened = await run.open();
    for (const sign of [
      () => run.heartbeat(),
      () => run.renew(opened),
      () => run.open(),
      () => run.heartbeat(),
    ]) {
      await world.clock.advance(29 * SECOND);
      await sign();
    }
    await world.clock.advance(30 * SECOND - 1);
    expect(world.fake.alive('login')).toHaveLength(2);
    await world.clock.advance(1);
    expect(await run.state()).toMatchObject({ state: 'ended', endReason: 'heartbeat_timeout' });
    expect(world.fake.things.size).toBe(0);
  });

  it('ends at its deadline however alive it is', async () => {
    const world = createWorld({ limits: { maxDurationMs: 100 * SECOND } });
    const run = await world.begin(TIMEOUT);
    await run.open();
    for (let beat = 0; beat < 10; beat++) {
      await run.heartbeat();
      await world.clock.advance(10 * SECOND);
    }
    expect(await run.state()).toMatchObject({ state: 'ended', endReason: 'deadline' });
    expect(world.fake.things.size).toBe(0);
  });

  it('opens nothing past its deadline, even before its wake-up has come', async () => {
    const world = createWorld({ limits: { maxDurationMs: 10 * SECOND } });
    const run = await world.begin();
    await world.stop();
    await world.clock.advance(10 * SECOND);
    await expect(run.open()).rejects.toMatchObject({ code: 'run_ended', reason: 'deadline' });
    expect(await codeOf(run.heartbeat())).toBe('run_ended');
  });

  it.for(['broker', 'store'])('gets one full heartbeat timeout after an outage of the %s', async (part) => {
    const world = createWorld();
    const [silent, alive] = [await world.begin(TIMEOUT), await world.begin(TIMEOUT)];
    await world.clock.advance(SECOND);
    if (part === 'broker') await world.stop();
    else world.faults.storeDown = true;
    await world.clock.advance(5 * MINUTE);
    if (part === 'broker') world.start();
    else world.faults.storeDown = false;

    await world.clock.advance(29.9 * SECOND);
    expect((await silent.state()).state).toBe('active');
    await alive.heartbeat();
    await world.clock.advance(SECOND);
    expect((await silent.state()).endReason).toBe('heartbeat_timeout');
    expect((await alive.state()).state).toBe('active');
  });

  it('is not kept alive without bound by a crash loop, while one that checks in is', async () => {
    const world = createWorld();
    const [silent, alive] = [await world.begin(TIMEOUT), await world.begin(TIMEOUT)];
    for (let crash = 0; crash < 12; crash++) {
      await world.stop();
      await world.clock.advance(10 * SECOND);
      world.start();
      await world.clock.advance(2 * SECOND);
      await alive.heartbeat();
    }
    expect((await silent.state()).endReason).toBe('heartbeat_timeout');
    expect((await alive.state()).state).toBe('active');
  });

  it('is not ended for silence by a replica that takes no heartbeats', async () => {
    const world = createWorld();
    const run = await world.begin(TIMEOUT);
    world.broker.stopTakingHeartbeats();
    await world.clock.advance(2 * MINUTE);
    expect((await run.state()).state).toBe('active');
  });

  it('is wound down by a wake-up if the request that ended it gets no further', async () => {
    const world = createWorld();
    const run = await world.begin();
    await run.open();
    world.faults.swallowReply = ({ changes }) => changes[0].after.state === 'ending';
    expect(await codeOf(run.end())).toBe('store_unavailable');
    await world.clock.advance(2 * SECOND);
    expect(await run.state()).toMatchObject({ state: 'ended', endReason: 'completed' });
    expect(world.fake.things.size).toBe(0);
  });

  it("is ended by a wake-up if its job's webhook gets no further, and the job is forgotten in time", async () => {
    const world = createWorld();
    const key = 'a'.repeat(32);
    const caller = { ...CALLER, job: { name: 'job', url: null, keys: [key] } };
    const run = await world.begin({}, caller);
    await run.open();
    world.faults.swallowReply = ({ changes }) => changes[0].id.startsWith('job');
    expect(await codeOf(world.broker.finishJobs([key], 5 * MINUTE))).toBe('store_unavailable');
    await world.clock.advance(2 * SECOND);
    expect(await run.state()).toMatchObject({ state: 'ended', endReason: 'webhook' });
    expect(await codeOf(world.begin({}, caller))).toBe('job_finished');
    await world.clock.advance(5 * MINUTE);
    expect(await world.store.read(`job_${key}`)).toBeUndefined();
  });

  it('is removed whole once its retention has passed', async () => {
    const world = createWorld({ limits: { maxLeasesPerRun: 1_000 } });
    const run = await world.begin();
    for (let count = 0; count < 250; count++) await run.open('db', { idempotencyKey: `${count}` });
    await world.broker.endRun(OPERATOR, run.id);
    await world.clock.advance(10 * MINUTE - 1);
    expect(await run.state()).toMatchObject({ endReason: 'operator' });
    expect(await run.leases()).toHaveLength(250);

    await world.clock.advance(1);
    expect(await codeOf(run.heartbeat())).toBe('invalid_token');
    expect(await world.store.counters()).toEqual(new Map());
    expect([await world.store.members('runs'), await world.store.members('leases')]).toEqual([[], []]);
  });

  it('with a lease of an unknown format revokes the rest, and leaves that one untouched', async () => {
    const world = createWorld();
    const run = await world.begin();
    const [known, future] = [await run.open(), await run.open()];
    const entry = {
      id: future.lease.id,
      version: 2,
      state: 'active',
      indexes: [],
      counter: null,
      due: { lane: 'x', at: 0 },
    };
    const body = JSON.stringify({ format: 2, something: 'else' });
    await world.store.commit({
      changes: [{ id: entry.id, before: entry, after: { ...entry, body } }],
      conditions: [],
    });

    expect((await run.end()).run.state).toBe('ending');
    expect(await codeOf(run.close(future))).toBe('unknown_format');
    await world.clock.advance(MINUTE);
    expect([known, future].map(world.isAlive)).toEqual([false, false]);
    expect((await world.store.read(entry.id))!.body).toBe(body);
    expect((await run.state()).state).toBe('ending');
    expect(world.events).toContainEqual({ type: 'unknown_format', id: entry.id });
  });
});
