// How the client ends a run while the broker's store keeps losing writes. The broker is a script of replies.
import { describe, expect, it } from 'vitest';
import { beginRun } from '../../src/client/index.ts';
import { sendJson, serve } from '../support/proxy.ts';

const RUN = { id: 'run_1', token: 'run-token', heartbeat_timeout_seconds: 60, resume_ticket: 'run_1' };
const LEASE = { id: 'lease_1', role: 'db', exclusive: false, max_expires_at: null, resume_ticket: 'lease_1' };
const UNKNOWN_RUN = [401, { code: 'invalid_token', detail: 'The token belongs to no run.' }];
const FAILOVER = [503, { code: 'store_unavailable', detail: 'The store has just lost data.' }];

const receiptOf = (...leases: object[]) => [200, { ...RUN, end_reason: 'completed', leases }];

/** Opens the lease and ends the run. The broker answers each attempt to end the run with the next of `ends`. */
async function openAndEnd(lease: object, ends: unknown[][]) {
  const address = await serve(({ method, url }, response, body) => {
    if (method === 'DELETE') return sendJson(response, ...(ends.shift() as [number, object]));
    if (url!.endsWith('/leases')) return sendJson(response, 201, lease);
    if (!url!.endsWith('/resume')) return sendJson(response, 201, RUN);
    const items = JSON.parse(body.toString()).tickets.map((id: string) => ({ id, outcome: 'resumed' }));
    return sendJson(response, 200, { items });
  });
  const losses: string[] = [];
  const run = await beginRun({ address, token: 'identity', onLost: ({ reason }) => losses.push(reason) });
  await run.open('db');
  return { receipt: await run.end(), losses };
}

describe('the end of a run', () => {
  it('resumes the run again if a second loss follows the first', async () => {
    const revoked = { ...LEASE, state: 'revoked' };
    const { receipt } = await openAndEnd(LEASE, [receiptOf(), UNKNOWN_RUN, receiptOf(revoked)]);
    expect(receipt.leases).toEqual([revoked]);
  });

  it.each([
    ['reports a credential that was found revoked', {}, [], ['revoked_elsewhere']],
    ['does not report that if its own failed attempt may have revoked it', {}, [FAILOVER], []],
    ['reports a forced lock even then', { exclusive: true }, [FAILOVER], ['revoked_elsewhere']],
    ['reports an expiry even then', { reason: 'expired' }, [FAILOVER], ['expired']],
  ])('%s', async (_name, fields, failures, expected) => {
    const lease = { ...LEASE, lost: true, reason: 'revoked_elsewhere', ...fields };
    expect((await openAndEnd(lease, [...failures, receiptOf(lease)])).losses).toEqual(expected);
  });
});
