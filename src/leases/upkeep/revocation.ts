import { type Context, type Pace, providerNamed } from '../replica/context.ts';
import { mountLane } from '../records/indexes.ts';
import { causeOf, hasCode } from '../ports/errors.ts';
import {
  afterFailedRevocation,
  closed,
  type Closure,
  isBeingRevoked,
  isHeld,
  type Lease,
  moveTo,
} from '../model/lease.ts';
import { FALLBACK_DELAY_MS } from '../model/timing.ts';

export function revocationDueAt(pace: Pace, now: number): number {
  return pace === 'at_once' ? now + FALLBACK_DELAY_MS : now;
}

/** A client that closes a lease right after an outage must still learn that it had run out. */
async function noticeExpiry(context: Context, lease: Lease, closure: Closure): Promise<Closure> {
  const { grant } = lease;
  if (!grant || (closure.reason !== 'closed' && closure.reason !== 'completed')) return closure;
  const now = context.clock.now();
  if (grant.term && now >= grant.term.expiresAt) {
    return { reason: grant.term.maxExpiresAt === null ? 'expired' : 'max_ttl', lost: true };
  }
  if (grant.guardId === null || context.knownGuards.find(lease, now)?.guard.id === grant.guardId)
    return closure;
  const guard = await context.records.load('guard', grant.guardId);
  return guard && now >= guard.term.expiresAt ? { reason: 'guard_lost', lost: true } : closure;
}

/** Saves that an active lease is over. A lease in any other state is left as it is. */
export async function markClosed(
  context: Context,
  lease: Lease,
  closure: Closure,
  pace: Pace,
): Promise<Lease> {
  if (lease.state !== 'active') return lease;
  const trueClosure = await noticeExpiry(context, lease, closure);
  const current = await context.records.update(lease, (latest) => {
    if (latest.state !== 'active') return null;
    const now = context.clock.now();
    return closed(latest, trueClosure, now, revocationDueAt(pace, now));
  });
  return current ?? lease;
}

/** The holder itself says that it has done, so a lease that was held for it need not be any longer. */
export async function letGo(context: Context, lease: Lease): Promise<Lease> {
  const now = context.clock.now();
  const current = await context.records.update(lease, (latest) =>
    latest.grant && isHeld(latest, now)
      ? { ...latest, heldUntil: now, dueAt: revocationDueAt('at_once', now) }
      : null,
  );
  return current ?? lease;
}

/** Makes the first attempt at a revocation. Later ones keep to their backoff, however often a client asks. */
export async function revokeAtOnce(context: Context, lease: Lease): Promise<Lease> {
  return lease.state === 'revoking' && lease.failures === 0 ? attemptRevocation(context, lease) : lease;
}

export async function closeLease(
  context: Context,
  lease: Lease,
  closure: Closure,
  pace: Pace,
  isByOwner = false,
): Promise<Lease> {
  const marked = await markClosed(context, lease, closure, pace);
  const current = isByOwner && !marked.grant?.outlastsRun ? await letGo(context, marked) : marked;
  return pace === 'at_once' ? revokeAtOnce(context, current) : current;
}

/** Resolves to null once the provider has confirmed, else to the cause. */
async function callRevoke(context: Context, lease: Lease): Promise<string | null> {
  try {
    const handle = lease.grant?.handle ?? lease.foreseenHandle;
    if (handle) await providerNamed(context, lease.provider).revoke(handle);
    return null;
  } catch (error) {
    return causeOf(error);
  }
}

/** A late mint may have no run left that would remove it. */
export function removalDueAt(context: Context, lease: Lease, now: number): number | null {
  return lease.reason === 'late_mint' ? now + context.policy.limits.retentionMs : null;
}

function revoked(context: Context, lease: Lease): Lease {
  const now = context.clock.now();
  const dueAt = removalDueAt(context, lease, now);
  return moveTo(lease, 'revoked', now, { failures: 0, lastError: null, dueAt });
}

async function revokeAndSave(context: Context, lease: Lease): Promise<Lease> {
  let cause: string | null;
  try {
    cause = await context.gates.pass(mountLane(lease, 'revoke'), () => callRevoke(context, lease));
  } catch (error) {
    // Not having had a turn is no failure of the provider. The lease stays due.
    if (hasCode(error, 'overloaded')) return lease;
    throw error;
  }
  context.observe({
    type: 'operation',
    operation: 'revoke',
    result: cause === null ? 'success' : 'failure',
    role: lease.role,
    runId: lease.runId,
    leaseId: lease.id,
    cause: cause ?? undefined,
  });
  const current = await context.records.update(lease, (latest) => {
    if (!isBeingRevoked(latest)) return null;
    if (cause === null) return revoked(context, latest);
    // Two replicas that fail side by side count as one failure.
    if (latest.version !== lease.version) return null;
    return afterFailedRevocation(latest, cause, context.clock.now(), context.entropy.fraction());
  });
  return current ?? lease;
}

export function attemptRevocation(context: Context, lease: Lease): Promise<Lease> {
  if (isHeld(lease, context.clock.now())) return Promise.resolve(lease);
  return context.tasks.share(`${lease.id}.${lease.version}`, () => revokeAndSave(context, lease));
}
