// How a lock differs from other leases. A lock, such as Terraform's state lock, keeps others out
// while its holder works. Two rules follow:
//
// - A lock is released only when its holder has stopped. Otherwise two processes could work at once.
// - A lock never expires. In place of renewals, the broker checks that nobody has taken the lock away.
import {
  type ActiveLease,
  type Intent,
  isRevocationDeferred,
  type Lease,
  type LeaseReason,
  type LockFields,
} from '../model/lease.ts';
import type { Run } from '../model/run.ts';
import { FALLBACK_DELAY_MS } from '../model/timing.ts';
import { causeOf } from '../ports/errors.ts';
import type { Minted } from '../ports/provider.ts';
import type { Condition } from '../ports/store.ts';
import { targetLane } from '../records/indexes.ts';
import { type Context, requireProvider } from '../replica/context.ts';

/**
 * The fields to store with a minted lock. A holder stops by itself once its heartbeats have failed for one
 * heartbeat timeout. `isJoined` says that the holder joined a run that another process began.
 */
export function lockFieldsOf({ lock }: Minted, run: Run, isJoined: boolean): LockFields | undefined {
  return (
    lock && {
      holdMs: run.heartbeatTimeoutMs,
      outlastsRun: isJoined || undefined,
      confirmEveryMs: lock.checkEveryMs,
    }
  );
}

export function isLock(lease: Lease): boolean {
  return lease.grant?.holdMs !== undefined;
}

/** Whether the lock's holder is known to have stopped, given why the lease is being closed. */
function hasHolderStopped(lock: LockFields, reason: LeaseReason): boolean {
  if (reason === 'completed') return !lock.outlastsRun;
  return reason === 'closed' || reason === 'heartbeat_timeout' || reason === 'caller_gone';
}

/**
 * How long the revocation of a closed lease must wait for the lock's holder to stop. After an operator, a webhook or
 * the deadline has ended a run, the holder works on until its next heartbeat. Zero for a lease that is not a lock.
 */
export function lockReleaseDelayMs({ grant }: ActiveLease, reason: LeaseReason): number {
  return grant.holdMs === undefined || hasHolderStopped(grant, reason) ? 0 : grant.holdMs;
}

/**
 * The condition for saving a close after which a lock waits for its holder: no heartbeat has arrived since this call.
 * Such a heartbeat would confirm the lock to its holder beyond `heldUntil`.
 */
export async function hasNoNewHeartbeat(
  { records }: Pick<Context, 'records'>,
  lease: ActiveLease,
  reason: LeaseReason,
): Promise<Condition | undefined> {
  if (lockReleaseDelayMs(lease, reason) === 0) return undefined;
  const loaded = await records.loadRunWithHeartbeat(lease.runId);
  return loaded && { kind: 'seenAt', id: lease.runId, seenAt: loaded.seenAt };
}

/**
 * When to revoke whatever an expired intent may have minted, which is now unless that is a lock. An outage may have
 * been a restore that nobody has noticed, which turns a delivered lock back into its intent. So the lock's holder gets
 * one heartbeat timeout to find its lease missing, and another to stop.
 */
export async function strayRevocationAt(
  {
    policy,
    records,
    clock,
    outageDetector,
  }: Pick<Context, 'policy' | 'records' | 'clock' | 'outageDetector'>,
  intent: Intent,
): Promise<number> {
  if (!policy.providers.get(intent.provider)?.isLockHeld) return clock.now();
  const run = await records.load('run', intent.runId);
  const outageEndedAt = (await outageDetector.lastOutageEnd()) ?? clock.now();
  if (!run || outageEndedAt <= intent.createdAt) return clock.now();
  return Math.max(outageEndedAt + 2 * run.heartbeatTimeoutMs, clock.now());
}

/** Ends a closed lock's wait for its holder, because the holder has reported that it is done. */
export async function markHolderStopped(
  { records, clock }: Pick<Context, 'records' | 'clock'>,
  lease: Lease,
): Promise<Lease> {
  const now = clock.now();
  const current = await records.update(lease, (latest) =>
    // A deferred lease without a grant is waiting for an unanswered mint, and not for a holder.
    latest.grant && isRevocationDeferred(latest, now)
      ? { ...latest, heldUntil: now, dueAt: now + FALLBACK_DELAY_MS }
      : null,
  );
  return current ?? lease;
}

/** Whether the process that began the run is the lock's holder, so that ending the run shows that the holder is done. */
export function isHeldByRunOwner(lease: Lease): boolean {
  return isLock(lease) && !lease.grant?.outlastsRun;
}

/** When to check the lock next. Null for a lease that is not a lock. */
export function nextLockCheckAt({ confirmEveryMs }: LockFields, now: number): number | null {
  return confirmEveryMs === undefined ? null : now + confirmEveryMs;
}

/**
 * Asks the provider whether the lock is still held. A lock outlasts any outage of its provider,
 * so a failed call does not count as a loss.
 */
export async function checkLock(
  { policy, limiter }: Pick<Context, 'policy' | 'limiter'>,
  lease: ActiveLease,
): Promise<{ readonly isLost: boolean; readonly lastError: string | null }> {
  try {
    const isHeld = await limiter.run(targetLane(lease, 'renew'), async () =>
      requireProvider(policy, lease.provider).isLockHeld?.(lease.grant.handle),
    );
    return { isLost: isHeld === false, lastError: null };
  } catch (error) {
    return { isLost: false, lastError: causeOf(error) };
  }
}
