import { beforeAll, describe, expect, it } from 'vitest';
import { beginRun } from '../../src/client/index.ts';
import { TOKENS } from '../support/api.ts';
import { holdsUntil } from '../support/processes.ts';
import { haveStack, type OwnStack, startOwnStack } from '../support/stack.ts';
import type { BrokerProcess } from '../support/sublet.ts';

function expectRetryLater(reply, code: string) {
  expect(reply).toMatchObject({ status: 503, body: { code } });
  expect(reply.headers.get('retry-after')).toBe('1');
}

describe.skipIf(!haveStack())('outages', () => {
  let stack: OwnStack;
  let broker: BrokerProcess;

  beforeAll(async () => {
    stack = await startOwnStack({ brief: { ttl: '4s' }, medium: { ttl: '10s' }, long: { ttl: '1h' } });
    broker = await stack.startBroker();
  });

  it('with Postgres down, Close answers 202 with the cause, and the lease is revoked once it is back', async () => {
    const run = await broker.begin();
    const lease = await run.open('long');
    await stack.postgres.stop();

    expect(await run.close(lease)).toMatchObject({ status: 202, body: { state: 'revoking' } });
    expect((await run.lease(lease)).last_error).toMatch(/failed to revoke entry.*connect/);
    expectRetryLater(await run.tryOpen('long'), 'provider_unavailable');
    expect((await broker.request('GET', '/readyz')).status).toBe(200);

    await stack.postgres.resume();
    await expect.poll(() => run.lease(lease)).toMatchObject({ state: 'revoked', last_error: null });
    expect(await stack.postgres.accepts(lease.data)).toBe(false);
  });

  it('with Postgres down, a run that ends gives up its guard and stays ending until the user is gone', async () => {
    const run = await broker.begin();
    const lease = await run.open('long');
    await stack.postgres.stop();

    expect(await run.end()).toMatchObject({
      status: 202,
      body: { state: 'ending', leases: [{ state: 'revoking' }] },
    });
    expect(await stack.vault.guardsOf(run.id)).toEqual([]);

    await stack.postgres.resume();
    await expect.poll(() => run.receipt()).toMatchObject({ state: 'ended', leases: [{ state: 'revoked' }] });
    expect(await stack.postgres.accepts(lease.data)).toBe(false);
  });

  it('a lease that expires while Postgres is down is lost, and not called revoked before its user is gone', async () => {
    const run = await broker.begin();
    const lease = await run.open('brief');
    await stack.postgres.stop();

    await expect.poll(() => run.lease(lease)).toMatchObject({ lost: true, reason: 'expired' });
    await expect.poll(() => broker.operations('revoke', 'brief', 'failure')).toBeGreaterThan(0);
    expect((await run.lease(lease)).state).toBe('revoking');

    await stack.postgres.resume();
    await expect.poll(() => run.lease(lease)).toMatchObject({ state: 'revoked' });
    expect(await stack.postgres.usersOf('brief')).toEqual([]);
  });

  const outages = {
    'Vault is sealed': {
      code: 'provider_unavailable',
      begin: () => stack.vault.seal(),
      end: () => stack.vault.unseal(),
    },
    'Redis is killed': {
      code: 'store_unavailable',
      begin: () => stack.valkey.stop(),
      end: () => stack.valkey.resume(),
    },
    'Redis hangs': {
      code: 'store_unavailable',
      begin: () => stack.valkey.process.signalGroup('SIGSTOP'),
      end: () => stack.valkey.process.signalGroup('SIGCONT'),
    },
  };

  it.for(Object.keys(outages))('while %s, callers get 503 and a live run loses nothing', async (name) => {
    const outage = outages[name];
    const losses: unknown[] = [];
    const live = await beginRun({
      env: broker.clientEnv,
      heartbeatTimeoutSeconds: 3,
      onLost: (lost) => losses.push(lost),
    });
    const other = await broker.begin();
    const lease = await live.open('medium');
    const expiresAt = Date.parse(lease.expires_at!);
    const works = async () => expect(await stack.postgres.accepts(lease.data as any)).toBe(true);

    await outage.begin();
    const waiting = live.open('long');
    expectRetryLater(await other.tryOpen('long'), outage.code);
    // Past the renewal that was due, and past the heartbeat timeout.
    await holdsUntil(expiresAt - 3_500, works);
    await outage.end();

    expect(await stack.postgres.accepts((await waiting).data as any)).toBe(true);
    await holdsUntil(expiresAt + 1_000, works);
    expect(losses).toEqual([]);
    expect(await live.end()).toMatchObject({ state: 'ended', end_reason: 'completed' });
    expect((await other.end()).status).toBe(200);
    expect(await stack.postgres.usersOf('long')).toEqual([]);
  });

  it('while Redis is down, the broker is alive but not ready, says so in its metrics, and can stop', async () => {
    await stack.valkey.stop();
    expectRetryLater(await broker.request('POST', '/v1/runs', { token: TOKENS.laptop }), 'store_unavailable');
    expectRetryLater(await broker.request('GET', '/readyz'), 'store_unavailable');
    expect((await broker.request('GET', '/healthz')).status).toBe(200);
    expect(await broker.metric('sublet_store_up')).toBe(0);
    expect(await broker.metric('sublet_runs{state="active"}')).toBeUndefined();
    expect(await broker.process.stop('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  });
});
