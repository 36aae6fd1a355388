// The resume routes. A restart of a broker whose store is in memory is a loss of all data.
import { describe, expect, it, onTestFinished } from 'vitest';
import { joinRun } from '../../src/client/index.ts';
import { createSealer } from '../../src/store/sealing.ts';
import { RawRun, TOKENS } from '../support/api.ts';
import { startInProcess } from '../support/daemon.ts';
import { waitFor } from '../support/processes.ts';
import { baseConfig, SECRETS, TOKEN_ROLE } from '../support/sublet.ts';

async function startBroker(overrides: object = {}) {
  const roles = {
    api: { ...TOKEN_ROLE, with: { ttl: '1h' } },
    brief: { ...TOKEN_ROLE, with: { ttl: '2s' } },
  };
  const broker = await startInProcess(baseConfig({ roles, ...overrides }));
  onTestFinished(() => broker.stop());
  return broker;
}

const resume = (run: RawRun, ...tickets: string[]) =>
  run.request('POST', '/v1/runs/self/resume', { body: { tickets } });
const outcomesOf = async (run: RawRun, ...tickets: string[]) =>
  (await resume(run, ...tickets)).body.items.map(({ outcome }) => outcome);
const ticketsOf = async (run: RawRun, ...ids: string[]) =>
  (await run.request('POST', '/v1/runs/self/tickets', { body: { ids } })).body.items;

describe('a resume ticket', () => {
  it('brings back its run and its lease once, and the run opens nothing with any of its tokens', async () => {
    const original = await (await startBroker()).begin({ labels: { stage: 'prod' } });
    const after = await startBroker();
    const lease = await original.open('api');
    const narrowed = await original.request('POST', '/v1/runs/self/tokens', { body: { roles: ['api'] } });
    const [run, child] = [original.via(after), new RawRun(after, original.id, narrowed.body.token)];
    expect((await run.heartbeat()).body.code).toBe('invalid_token');

    expect(await outcomesOf(child, lease.resume_ticket)).toEqual(['resumed']);
    expect(await outcomesOf(run, lease.resume_ticket)).toEqual(['record_exists']);
    for (const client of [run, child])
      expect(await client.tryOpen('api')).toMatchObject({ status: 409, body: { code: 'earlier_epoch' } });
    // This broker started on the empty store, and learns of the loss only from the ticket.
    expect(await after.metric('sublet_store_losses_total{reason="emptied"}')).toBe(1);
    expect((await run.heartbeat()).body.lost_leases).toEqual([
      { id: lease.id, role: 'api', reason: 'store_lost' },
    ]);
    expect(await after.introspect(lease.data.token)).toEqual({ active: false });
    expect((await run.end()).body).toMatchObject({
      state: 'ended',
      labels: { stage: 'prod' },
      leases: [{ id: lease.id }],
    });
  });

  it("is useless without its run's token, and holds no secret", async () => {
    const [before, after] = [await startBroker(), await startBroker()];
    const [owner, other] = [await before.begin(), await before.begin()];
    const [lease, own] = [await owner.open('api', { key: 'k' }), await other.open('api')];
    expect(Buffer.from(lease.resume_ticket.split('.')[1], 'base64url').includes(lease.id)).toBe(false);
    expect((await resume(other.via(after), lease.resume_ticket)).status).toBe(401);
    expect(await outcomesOf(other.via(after), lease.resume_ticket, 'junk', own.resume_ticket)).toEqual([
      'invalid',
      'invalid',
      'resumed',
    ]);
    expect(await ticketsOf(other, lease.id, owner.id, 'junk')).toEqual([]);
  });

  it('is waited for by a process that joins its run', async () => {
    const original = await (await startBroker()).begin();
    const [ticket] = await ticketsOf(original, original.id);
    const after = await startBroker();
    const joining = joinRun(original.token, { address: after.address });
    await waitFor('a refusal', () => after.metric('sublet_denials_total{code="invalid_token"}'));
    await resume(original.via(after), ticket.resume_ticket);
    expect((await (await joining).end()).id).toBe(original.id);
  });

  it('that is forged with the sealing key gives no run that can open', async () => {
    const [before, after] = [await startBroker(), await startBroker()];
    const sealer = createSealer([Buffer.from(SECRETS.SUBLET_SEALING_KEY, 'base64')]);
    const bindingOf = ({ token }: RawRun) => ({ recordId: 'resume-ticket', runToken: token });
    const contentOf = async (run: RawRun) =>
      JSON.parse(sealer.unseal((await ticketsOf(run, run.id))[0].resume_ticket.slice(4), bindingOf(run))!);
    const run = await before.begin();
    const forged = await contentOf(run);
    forged.run.epoch = (await contentOf(await after.begin())).epoch;
    expect(
      await outcomesOf(run.via(after), `sbk_${sealer.seal(JSON.stringify(forged), bindingOf(run))}`),
    ).toEqual(['resumed']);
    expect((await run.via(after).tryOpen('api')).body.code).toBe('earlier_epoch');
  });

  it('is refused in its own epoch, even once the retention has removed its record', async () => {
    const broker = await startBroker({ runs: { retention: '1s' } });
    const run = await broker.begin();
    const lease = await run.open('api');
    await run.end();
    await waitFor('the removal', async () => (await run.receipt()).code === 'invalid_token');
    expect(await outcomesOf(run, lease.resume_ticket)).toEqual(['present_epoch']);
  });

  it('expires with the expiry that it records, and is issued again as the lease is renewed', async () => {
    const [before, after] = [await startBroker(), await startBroker()];
    const run = await before.begin();
    const lease = await run.open('brief');
    expect(lease.resume_ticket_refresh_seconds).toBeLessThan(1);
    await waitFor('the first expiry', () => Date.now() > Date.parse(lease.expires_at));
    expect(await outcomesOf(run.via(after), lease.resume_ticket)).toEqual(['expired']);
    const renewed = (await run.renew(lease)).body;
    expect(await outcomesOf(run.via(after), renewed.resume_ticket)).toEqual(['resumed']);
  });

  it('of a caller that has been blocked meanwhile brings back an ended run', async () => {
    const [before, after] = [await startBroker(), await startBroker()];
    const run = await before.begin();
    const [ticket] = await ticketsOf(run, run.id);
    await after.request('POST', '/v1/blocks', {
      token: TOKENS.ops,
      body: { identity: 'laptop', reason: 'test' },
    });
    expect(await outcomesOf(run.via(after), ticket.resume_ticket)).toEqual(['resumed']);
    expect((await run.via(after).heartbeat()).body).toMatchObject({ code: 'run_ended', reason: 'operator' });
  });
});
