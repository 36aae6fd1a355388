import { type Context, providerNamed } from '../replica/context.ts';
import { mountLane } from '../records/indexes.ts';
import { causeOf } from '../ports/errors.ts';
import { closed, type Grant, type Lease, type LossReason } from '../model/lease.ts';
import { afterRenewal, hasReachedMax, type RenewalAttempt, type TermEnd } from '../model/term.ts';
import { attemptRenewal } from './attempt-renewal.ts';

function report(context: Context, lease: Lease, attempt: RenewalAttempt): void {
  if (attempt.outcome === 'exhausted') return;
  const causes = { renewed: undefined, gone: 'The provider no longer knows the credential.' };
  context.observe({
    type: 'operation',
    operation: 'renew',
    result: attempt.outcome === 'renewed' ? 'success' : 'failure',
    role: lease.role,
    runId: lease.runId,
    leaseId: lease.id,
    cause: attempt.outcome === 'failed' ? attempt.cause : causes[attempt.outcome],
  });
}

/** To the provider, a credential that went with its guard looks as if someone had revoked it. */
async function blame(context: Context, grant: Grant, end: TermEnd): Promise<LossReason> {
  if (end !== 'revoked_elsewhere' || grant.guardId === null) return end;
  const guard = await context.records.load('guard', grant.guardId);
  return guard?.state === 'active' && context.clock.now() < guard.term.expiresAt ? end : 'guard_lost';
}

function lost(context: Context, lease: Lease, reason: LossReason): Lease {
  const now = context.clock.now();
  return closed(lease, { reason, lost: true }, now, now);
}

export function confirmationDueAt({ confirmEveryMs }: Grant, now: number): number | null {
  return confirmEveryMs === undefined ? null : now + confirmEveryMs;
}

/** What never expires outlasts any outage of its provider, so only a clear no loses it. */
async function confirmed(context: Context, lease: Lease, grant: Grant): Promise<Lease> {
  let lastError: string | null = null;
  try {
    const ask = async (): Promise<boolean | undefined> =>
      providerNamed(context, lease.provider).isLockHeld?.(grant.handle);
    if ((await context.gates.pass(mountLane(lease, 'renew'), ask)) === false)
      return lost(context, lease, 'revoked_elsewhere');
  } catch (error) {
    lastError = causeOf(error);
  }
  return { ...lease, lastError, dueAt: confirmationDueAt(grant, context.clock.now()) };
}

async function renewed(context: Context, lease: Lease): Promise<Lease> {
  const { grant } = lease;
  if (!grant) return { ...lease, dueAt: null };
  if (!grant.term) return confirmed(context, lease, grant);
  if (hasReachedMax(grant.term, context.clock.now())) return lost(context, lease, 'max_ttl');

  const attempt = await attemptRenewal(context, () => providerNamed(context, lease.provider), {
    kind: 'lease',
    lane: mountLane(lease, 'renew'),
    handle: grant.handle,
    term: grant.term,
    dueAt: lease.dueAt,
  });
  report(context, lease, attempt);
  const now = context.clock.now();
  const next = afterRenewal(
    { term: grant.term, failures: lease.failures },
    attempt,
    now,
    context.entropy.fraction(),
  );
  if (typeof next === 'string') {
    const lastError = attempt.outcome === 'failed' ? attempt.cause : lease.lastError;
    return lost(context, { ...lease, lastError }, await blame(context, grant, next));
  }
  const { term, ...upkeep } = next;
  const renewedAt = attempt.outcome === 'renewed' ? now : lease.renewedAt;
  return { ...lease, ...upkeep, grant: { ...grant, term }, renewedAt };
}

/** Renews an active lease that is due, or finds it lost. */
export function renewLease(context: Context, lease: Lease): Promise<Lease> {
  return context.tasks.share(`${lease.id}.${lease.version}`, async () => {
    const saved = await context.records.save(lease, await renewed(context, lease));
    // Whoever saved first knows better: the lease was closed, or renewed by another replica.
    return saved === 'conflict' ? ((await context.records.load('lease', lease.id)) ?? lease) : saved;
  });
}
