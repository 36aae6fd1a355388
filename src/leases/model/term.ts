// When a credential or a guard expires, and when to renew it next. Leases and guards share these rules.
import { renewalDelayMs, renewRetryDelayMs } from './timing.ts';

/** The lifetime of a credential or a guard. */
export interface Term {
  /** The TTL that the provider first granted. Every renewal asks for this TTL again. */
  readonly ttlMs: number;
  readonly expiresAt: number;
  /** The time past which no renewal extends the term. Null until the provider reveals its maximum. */
  readonly maxExpiresAt: number | null;
}

/** When a new credential expires, as a TTL or as a point in time. */
export type Expiry = { readonly ttlMs: number } | { readonly at: number };

/** A provider's answer to a renewal. */
export type Renewal =
  | { readonly outcome: 'renewed'; readonly ttlMs: number }
  /** The credential works until its present expiry, and cannot be extended. */
  | { readonly outcome: 'exhausted' }
  /** The provider no longer knows the credential. */
  | { readonly outcome: 'gone' };

/** A provider's answer to a renewal, or the reason why there was no answer. */
export type RenewalAttempt = Renewal | { readonly outcome: 'failed'; readonly cause: string };

export type TermEndReason = 'max_ttl' | 'expired' | 'revoked_elsewhere';

/** The fields of a lease or a guard that a renewal attempt changes. */
export interface RenewalSchedule {
  readonly term: Term;
  readonly dueAt: number;
  readonly failures: number;
  readonly lastError: string | null;
}

export type AfterRenewal =
  | { readonly isOver: false; readonly schedule: RenewalSchedule }
  | { readonly isOver: true; readonly reason: TermEndReason };

/** Providers count in whole seconds, so a provider's expiry and the recorded expiry differ by up to this much. */
const ROUNDING_MS = 1_000;

export function firstTerm(expiry: Expiry, renewable: boolean, now: number): Term {
  const expiresAt = 'at' in expiry ? expiry.at : now + expiry.ttlMs;
  return { ttlMs: expiresAt - now, expiresAt, maxExpiresAt: renewable ? null : expiresAt };
}

/** The first wake-up of a new term: its first renewal, or its expiry if the term cannot be renewed. */
export function firstDueAt({ ttlMs, expiresAt, maxExpiresAt }: Term, jitter: number): number {
  const mintedAt = expiresAt - ttlMs;
  return maxExpiresAt ?? mintedAt + renewalDelayMs(ttlMs, jitter);
}

/** Whether less than a quarter of the term is left, which is too little to rely on a renewal. */
export function isNearlyExpired({ ttlMs, expiresAt }: Term, now: number): boolean {
  return expiresAt - now < ttlMs / 4;
}

export function hasReachedMax(term: Term, now: number): boolean {
  return term.maxExpiresAt !== null && now >= term.maxExpiresAt;
}

/** Why a credential that no longer works has ended. */
export function termEndReason(term: Term, now: number): TermEndReason {
  if (now < term.expiresAt - ROUNDING_MS) return 'revoked_elsewhere';
  return term.maxExpiresAt === null ? 'expired' : 'max_ttl';
}

/** A provider reveals its maximum by granting a shorter TTL than the renewal asked for. */
function extendedSchedule(term: Term, grantedMs: number, now: number, jitter: number): RenewalSchedule {
  const expiresAt = now + grantedMs;
  const isAtMax = grantedMs < term.ttlMs;
  // Renewals go on until the last two seconds, so that a raised maximum or a revocation is noticed.
  const isLastRenewal = isAtMax && grantedMs <= 2 * ROUNDING_MS;
  return {
    term: { ...term, expiresAt, maxExpiresAt: isAtMax ? expiresAt : null },
    dueAt: isLastRenewal ? expiresAt : now + renewalDelayMs(grantedMs, jitter),
    failures: 0,
    lastError: null,
  };
}

/** What follows a renewal attempt: a new schedule, or the end of the term. */
export function afterRenewal(
  { term, failures }: Pick<RenewalSchedule, 'term' | 'failures'>,
  attempt: RenewalAttempt,
  now: number,
  jitter: number,
): AfterRenewal {
  const goesOn = (schedule: RenewalSchedule): AfterRenewal => ({ isOver: false, schedule });
  const remainingMs = term.expiresAt - now;
  switch (attempt.outcome) {
    case 'renewed':
      return goesOn(extendedSchedule(term, attempt.ttlMs, now, jitter));
    case 'gone':
      return { isOver: true, reason: termEndReason(term, now) };
    case 'exhausted':
      if (remainingMs <= 0) return { isOver: true, reason: 'max_ttl' };
      return goesOn({
        term: { ...term, maxExpiresAt: term.expiresAt },
        dueAt: term.expiresAt,
        failures: 0,
        lastError: null,
      });
    case 'failed':
      if (remainingMs <= 0) return { isOver: true, reason: termEndReason(term, now) };
      return goesOn({
        term,
        dueAt: now + renewRetryDelayMs(failures + 1, remainingMs, jitter),
        failures: failures + 1,
        lastError: attempt.cause,
      });
  }
}
