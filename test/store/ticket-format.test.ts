// A client holds its resume tickets through an upgrade of the broker. Never change the fixture: add the next beside it.
import { expect, it, onTestFinished, vi } from 'vitest';
import fixture from '../fixtures/format-1-tickets.json' with { type: 'json' };
import { RawRun } from '../support/api.ts';
import { startInProcess } from '../support/daemon.ts';
import { sendJson, serve } from '../support/proxy.ts';
import { vaultRole } from '../support/stack.ts';
import { baseConfig } from '../support/sublet.ts';

it('resumes from tickets of format 1, and then renews and revokes the lease and its guard', async () => {
  // The times in a ticket are sealed, so the clock goes back to them.
  vi.useFakeTimers({ now: fixture.takenAt, toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());

  // The Vault that the tickets knew is gone, so this one notes the calls.
  const calls: string[] = [];
  const address = await serve(({ url }, response, body) => {
    const { accessor = '' } = JSON.parse(String(body) || '{}');
    calls.push(`${url} ${accessor}`);
    const auth = { client_token: '', accessor, policies: [], lease_duration: 300, renewable: true };
    sendJson(response, 200, { auth });
  });
  const vault = { type: 'vault', address, auth: { method: 'token', token: { env: 'VAULT_TOKEN' } } };
  const config = baseConfig({ providers: { vault }, roles: { job: vaultRole('auth/token/create/job') } });
  const broker = await startInProcess(config, fixture.env);
  onTestFinished(() => broker.stop());
  const run = new RawRun(broker, fixture.run.id, fixture.run.token);
  const { id, accessor, guardAccessor, ticket } = fixture.lease;
  const callsTo = (action: string) =>
    expect.arrayContaining([accessor, guardAccessor].map((each) => `/v1/auth/token/${action} ${each}`));

  const tickets = [fixture.run.ticket, ticket];
  expect((await run.request('POST', '/v1/runs/self/resume', { body: { tickets } })).body.items).toEqual([
    { id: run.id, outcome: 'resumed' },
    { id, outcome: 'resumed' },
  ]);
  await expect.poll(() => calls).toEqual(callsTo('renew-accessor'));
  expect((await run.end()).body).toMatchObject({
    labels: { stage: 'prod' },
    leases: [{ id, role: 'job', state: 'revoked', reason: 'completed' }],
  });
  await expect.poll(() => calls).toEqual(callsTo('revoke-accessor'));
});
