import { beforeAll, describe, it, type TestContext } from 'vitest';
import { beginRun } from '../../src/client/index.ts';
import { TOKENS } from '../support/api.ts';
import { waitFor } from '../support/processes.ts';
import { awaitReplicas } from '../support/redis-groups.ts';
import { type SharedStack, startSharedStack } from '../support/shared-stack.ts';
import { haveStack } from '../support/stack.ts';
import { Valkey } from '../support/valkey.ts';

describe.skipIf(!haveStack()).concurrent('a Redis with a replica', () => {
  let stack: SharedStack;
  beforeAll(
    async () =>
      void (stack = await startSharedStack({
        long: { ttl: '1h' },
        held: { ttl: '1h' },
        doomed: { ttl: '1h' },
      })),
  );

  async function startPair(
    onTestFinished: TestContext['onTestFinished'],
    { store = {}, args = [] as string[], ...overrides }: any = {},
  ) {
    const primary = await Valkey.start(args);
    const replica = await Valkey.start(['--replicaof', '127.0.0.1', `${primary.port}`]);
    await awaitReplicas(primary, 1);
    const broker = await stack.startBroker(
      stack.config({ store: { url: primary.url, ...store }, ...overrides }),
    );
    onTestFinished(() => broker.kill().then(() => undefined));
    return {
      broker,
      primary,
      replica,
      /** From here on, the primary's writes reach no replica. */
      cutReplication: () => replica.call('REPLICAOF', 'NO', 'ONE'),
      /** The replica's data takes the primary's place. */
      failOver: () =>
        primary.call('REPLICAOF', '127.0.0.1', replica.port).then(async () => {
          await waitFor('the copy', async () => (await primary.call('ROLE'))[3] === 'connected');
          await primary.call('REPLICAOF', 'NO', 'ONE');
        }),
    };
  }

  it('has no lease delivered and no run begun until the replica has it', async ({
    expect,
    onTestFinished,
  }) => {
    const { broker, replica } = await startPair(onTestFinished, { runs: { open_wait: '2s' } });
    const run = await broker.begin();
    replica.process.signalGroup('SIGSTOP');

    expect((await run.tryOpen('held', { key: 'k' })).status).toBe(503);
    expect((await run.tryOpen('held', { key: 'k' })).body.detail).toMatch(/replicas did not acknowledge/);
    expect((await broker.request('POST', '/v1/runs', { token: TOKENS.laptop })).status).toBe(503);
    expect([(await run.heartbeat()).status, await broker.metric('sublet_runs{state="active"}')]).toEqual([
      200, 1,
    ]);
    const block = { token: TOKENS.ops, body: { identity: 'stranger', reason: 'test' } };
    expect((await broker.request('POST', '/v1/blocks', block)).status).toBe(503);

    replica.process.signalGroup('SIGCONT');
    const lease = await run.open('held', { key: 'k' });
    expect(await replica.call('HGET', `{sublet}:record:${lease.id}`, 'state')).toBe('active');
    expect(await stack.postgres.usersOf('held')).toEqual([lease.data.username]);
    await run.end();
  });

  it('has nothing delivered by a primary whose replica was just promoted, and its mint revoked', async ({
    expect,
    onTestFinished,
  }) => {
    const { broker, primary, cutReplication, failOver } = await startPair(onTestFinished, {
      runs: { open_wait: '1s' },
    });
    // This one stays with the doomed primary, and acknowledges what it is sent.
    await Valkey.start(['--replicaof', '127.0.0.1', `${primary.port}`]);
    await awaitReplicas(primary, 2);
    // Until the broker has counted the new replica, it may refuse.
    const run = await waitFor('a run', () => broker.begin().catch(() => undefined));
    const kept = await waitFor('a lease', () => run.open('long', { key: 'kept' }).catch(() => undefined));
    await cutReplication();
    expect((await run.tryOpen('doomed', { key: 'k' })).status).toBe(503);
    await expect.poll(() => stack.postgres.usersOf('doomed')).toHaveLength(1);

    await failOver();
    await expect.poll(() => stack.postgres.usersOf('doomed')).toEqual([]);
    expect((await run.heartbeat()).body.active_leases).toEqual([kept.id]);
    await run.end();
  });

  it('waits for every replica, since any may be promoted, and for one that hangs only a few seconds', async ({
    expect,
    onTestFinished,
  }) => {
    const { broker, primary } = await startPair(onTestFinished);
    const second = await Valkey.start(['--replicaof', '127.0.0.1', `${primary.port}`]);
    await awaitReplicas(primary, 2);
    second.process.signalGroup('SIGSTOP');
    const begin = async () => (await broker.request('POST', '/v1/runs', { token: TOKENS.laptop })).status;
    expect(await begin()).toBe(503);
    await expect.poll(begin).toBe(201);
  });

  it('has no run begun on a primary that has just restarted, and may be being replaced', async ({
    expect,
    onTestFinished,
  }) => {
    const { broker, primary, cutReplication } = await startPair(onTestFinished);
    await primary.stop();
    await cutReplication();
    await primary.resume();
    const begin = async () => (await broker.request('POST', '/v1/runs', { token: TOKENS.laptop })).body;
    await expect.poll(begin).toMatchObject({ detail: expect.stringContaining('just restarted') });
    await expect.poll(begin).toMatchObject({ state: 'active' });
  });

  it('has opens refused without a replica under replica_ack: always', async ({ expect }) => {
    const broker = await stack.startBroker(
      stack.config({ store: { url: stack.valkey.url, replica_ack: 'always' } }),
    );
    const { body } = await broker.request('POST', '/v1/runs', { token: TOKENS.laptop });
    expect(body).toMatchObject({
      code: 'store_unavailable',
      detail: expect.stringContaining('did not acknowledge'),
    });
  });

  it('draws a warning and still serves if it refuses WAIT', async ({ expect, onTestFinished }) => {
    const { broker } = await startPair(onTestFinished, {
      args: ['--user', 'narrow', 'on', 'nopass', '~*', '+@all', '-wait'],
      store: { username: 'narrow', password: { env: 'OPS_TOKEN' } },
    });
    const run = await broker.begin();
    expect(await stack.postgres.accepts((await run.open('long')).data)).toBe(true);
    await expect.poll(() => broker.logs).toContain('Redis refuses WAIT');
  });

  describe('that loses a record all the same', () => {
    async function startLossy(onTestFinished: TestContext['onTestFinished']) {
      const pair = await startPair(onTestFinished, { store: { replica_ack: 'never' }, guardTtl: '4s' });
      const losses: any[] = [];
      const begin = () =>
        beginRun({
          env: pair.broker.clientEnv,
          heartbeatTimeoutSeconds: 3,
          onLost: (lost) => losses.push(lost),
        });
      return { ...pair, losses, begin };
    }

    it("of a lease: the client's next heartbeat notices, and the login goes with the run's guard", async ({
      expect,
      onTestFinished,
    }) => {
      const { primary, cutReplication, failOver, losses, begin } = await startLossy(onTestFinished);
      const run = await begin();
      const kept = await run.open('long');
      await awaitReplicas(primary, 1);
      await cutReplication();
      const lost = await run.open('long');
      await failOver();

      await expect.poll(() => losses).toEqual([{ id: lost.id, role: 'long', reason: 'unknown_to_broker' }]);
      expect(await stack.postgres.accepts(kept.data as any)).toBe(true);
      expect((await run.end()).leases).toMatchObject([{ id: kept.id, state: 'revoked' }]);
      await expect.poll(() => stack.postgres.accepts(lost.data as any)).toBe(false);
    });

    it("of a run: the client's next heartbeat notices, and the login dies when the guard expires", async ({
      expect,
      onTestFinished,
    }) => {
      const { cutReplication, failOver, losses, begin } = await startLossy(onTestFinished);
      await cutReplication();
      const run = await begin();
      const lost = await run.open('long');
      expect(await stack.postgres.accepts(lost.data as any)).toBe(true);
      await failOver();

      await expect.poll(() => losses).toEqual([{ id: lost.id, role: 'long', reason: 'unknown_to_broker' }]);
      await expect.poll(() => stack.postgres.accepts(lost.data as any)).toBe(false);
    });
  });
});
