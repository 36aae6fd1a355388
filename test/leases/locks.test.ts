import { describe, expect, it } from 'vitest';
import { ProviderError } from '../../src/leases/ports/provider.ts';
import { CALLER, codeOf, createWorld, MINUTE, OPERATOR, SECOND } from './world.ts';

const LOCK = {
  ttlMs: Infinity,
  expiry: null,
  renewable: false,
  guarded: false,
  lock: { checkEveryMs: MINUTE },
};
const JOB_KEY = 'c'.repeat(32);

async function holding() {
  const world = createWorld({ roles: { db: {}, lock: LOCK }, limits: { maxDurationMs: 10 * MINUTE } });
  const caller = { ...CALLER, job: { name: 'job', url: null, keys: [JOB_KEY] } };
  const run = await world.begin({ heartbeatTimeoutMs: 20 * MINUTE }, caller);
  return { world, run, lock: await run.open('lock'), login: await run.open('db') };
}

const ENDINGS = {
  'an operator ends the run': ({ world, run }) => world.broker.endRun(OPERATOR, run.id),
  'an operator closes the lease': ({ world, lock }) => world.broker.closeLease(OPERATOR, lock.lease.id),
  'a webhook ends the run': ({ world }) => world.broker.finishJobs([JOB_KEY], MINUTE),
  'the deadline ends the run': ({ world }) => world.clock.advance(10 * MINUTE),
};

describe.for(Object.keys(ENDINGS))('a lock, when %s,', (ending) => {
  it('is held for the heartbeat timeout, whatever an operator repeats', async () => {
    const scene = await holding();
    const { world, lock } = scene;
    await ENDINGS[ending](scene);
    await world.broker.closeLease(OPERATOR, lock.lease.id);
    await world.broker.operator.retryLease(OPERATOR, lock.lease.id, 'hurry');
    await world.clock.advance(20 * MINUTE - 1);
    expect([world.isAlive(lock), (await world.broker.operator.stats()).oldestRevocationAgeMs]).toEqual([
      true,
      0,
    ]);
    await world.clock.advance(SECOND);
    expect([world.isAlive(lock), (await world.lease(lock)).state]).toEqual([false, 'revoked']);
  });

  it.for(['close', 'end'])("is released at once by its holder's %s", async (call) => {
    const scene = await holding();
    await ENDINGS[ending](scene);
    await scene.run[call](scene.lock);
    expect(scene.world.isAlive(scene.lock)).toBe(false);
  });
});

it("a lock that waits for its holder delays neither the revocation of its run's other leases nor of its guard", async () => {
  const { world, run, lock, login } = await holding();
  await world.broker.endRun(OPERATOR, run.id);
  expect([world.isAlive(lock), world.isAlive(login), world.fake.alive('guard')]).toEqual([true, false, []]);
  expect((await run.state()).state).toBe('ending');
});

it('a lock is held for a whole timeout after a heartbeat that overtook its close', async () => {
  const world = createWorld({ roles: { lock: LOCK } });
  const run = await world.begin({ heartbeatTimeoutMs: MINUTE });
  const lock = await run.open('lock');
  world.before(
    (method, [first]) => method === 'commit' && first.changes[0]?.id === lock.lease.id,
    () => world.clock.sleep(20 * SECOND),
  );
  const close = world.broker.closeLease(OPERATOR, lock.lease.id);
  await world.clock.advance(19 * SECOND);
  expect((await run.heartbeat()).activeIds).toEqual([lock.lease.id]);
  await world.clock.advance(MINUTE - 1);
  await close;
  expect(world.isAlive(lock)).toBe(true);
  await world.clock.advance(2 * SECOND);
  expect(world.isAlive(lock)).toBe(false);
});

describe('an open whose handle is known beforehand', () => {
  function worldWith(mint: () => Promise<never>) {
    const world = createWorld();
    const source = { ...world.fake.source({}), foreseeHandle: () => ({ id: 'foreseen' }), mint };
    world.policy.roles.get('db')!.sourceFor = () => ({ ok: true, value: source });
    return world;
  }

  it('has it revoked if its replica dies during the mint', async () => {
    const world = worldWith(() => new Promise(() => undefined));
    const run = await world.begin();
    void codeOf(run.open());
    await world.clock.advance(2 * MINUTE);
    expect(world.fake.timesOf('revoke')).toEqual([]);
    await world.clock.advance(10 * SECOND);
    expect(world.fake.calls).toContainEqual(expect.objectContaining({ call: 'revoke', id: 'foreseen' }));
    expect(await run.leases()).toMatchObject([
      { state: 'revoked', reason: 'open_interrupted', openedAt: null },
    ]);
  });

  // A restore that nobody has noticed leaves the same intent for a lock whose holder is at work.
  it.for([
    ['two heartbeat timeouts after an outage, if it is a lock', async () => true, 10 * MINUTE],
    ['straight after an outage, if it is no lock', undefined, 0],
  ] as const)('has it revoked %s', async ([, isLockHeld, waitMs]) => {
    const world = worldWith(() => new Promise(() => undefined));
    for (const provider of world.policy.providers.values()) Object.assign(provider, { isLockHeld });
    const run = await world.begin({ heartbeatTimeoutMs: 5 * MINUTE });
    void codeOf(run.open());
    await world.clock.advance(SECOND);
    await world.stop();
    await world.clock.advance(3 * MINUTE);
    world.start();
    const startedAt = world.clock.now();
    await world.clock.advance(waitMs + SECOND);
    const revocation = world.fake.calls.find(({ call, id }) => call === 'revoke' && id === 'foreseen');
    expect(revocation?.at).toBeGreaterThanOrEqual(startedAt + waitMs);
  });

  it.for([
    [true, 'revoked', 1],
    [false, 'failed', 0],
  ] as const)(
    'has it revoked after a failure only if that may have left something (%s)',
    async ([unanswered, state, revocations]) => {
      const world = worldWith(() => Promise.reject(new ProviderError('unavailable', 'down', { unanswered })));
      const run = await world.begin();
      await codeOf(run.open());
      await run.end();
      expect(world.fake.timesOf('revoke')).toEqual([]);
      await world.clock.advance(10 * SECOND);
      expect([await run.leases(), world.fake.timesOf('revoke').length]).toMatchObject([
        [{ state }],
        revocations,
      ]);
    },
  );
});
