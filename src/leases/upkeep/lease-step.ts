import type { Context } from '../replica/context.ts';
import { cutShort, isBeingRevoked, type Lease } from '../model/lease.ts';
import { endReasonOf, isLive } from '../model/run.ts';
import { settleRunOf } from '../runs/end-run.ts';
import { renewLease } from './renewal.ts';
import { attemptRevocation, markClosed } from './revocation.ts';

async function keepUp(context: Context, lease: Lease): Promise<void> {
  const run = await context.records.load('run', lease.runId);
  if (run && isLive(run, context.clock.now())) {
    await renewLease(context, lease);
    return;
  }
  // A run whose record is gone can send no heartbeats.
  const reason = run ? endReasonOf(run) : 'heartbeat_timeout';
  await markClosed(context, lease, { reason, lost: false }, 'queued');
}

async function giveUpIntent(context: Context, lease: Lease): Promise<void> {
  const lastError = 'The open did not finish in time: its replica is presumed dead.';
  const now = context.clock.now();
  await context.records.save(lease, cutShort(lease, { reason: 'open_interrupted', lastError }, now, now));
}

/** Does what is due for a lease. */
export async function stepLease(context: Context, lease: Lease): Promise<void> {
  if (lease.state === 'active') return keepUp(context, lease);
  if (lease.state === 'opening') await giveUpIntent(context, lease);
  else if (isBeingRevoked(lease)) await attemptRevocation(context, lease);
  else await context.records.remove([lease]);
  await settleRunOf(context, lease, 'queued');
}
