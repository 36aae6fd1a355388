import type { Minted, Renewal } from '../ports/provider.ts';
import { renewalDelayMs, renewRetryDelayMs } from './timing.ts';

/** The life of something that expires: a credential or a guard. */
export interface Term {
  /** What was first granted, and what each renewal asks for. */
  readonly ttlMs: number;
  readonly expiresAt: number;
  /** Null until the provider's maximum shows. */
  readonly maxExpiresAt: number | null;
}

export type RenewalAttempt = Renewal | { readonly outcome: 'failed'; readonly cause: string };

export type TermEnd = 'max_ttl' | 'expired' | 'revoked_elsewhere';

export interface Upkeep {
  readonly term: Term;
  readonly dueAt: number;
  readonly failures: number;
  readonly lastError: string | null;
}

/** Providers count in whole seconds, so their idea of an expiry and ours differ by up to this. */
const ROUNDING_MS = 1_000;

export function firstTerm(expiry: NonNullable<Minted['expiry']>, renewable: boolean, now: number): Term {
  const expiresAt = 'at' in expiry ? expiry.at : now + expiry.ttlMs;
  return { ttlMs: expiresAt - now, expiresAt, maxExpiresAt: renewable ? null : expiresAt };
}

export function firstDueAt(term: Term, now: number, fraction: number): number {
  return term.maxExpiresAt ?? now + renewalDelayMs(term.ttlMs, fraction);
}

export function hasReachedMax(term: Term, now: number): boolean {
  return term.maxExpiresAt !== null && now >= term.maxExpiresAt;
}

function whyGone(term: Term, now: number): TermEnd {
  if (now < term.expiresAt - ROUNDING_MS) return 'revoked_elsewhere';
  return term.maxExpiresAt === null ? 'expired' : 'max_ttl';
}

function afterGrant(term: Term, grantedMs: number, now: number, fraction: number): Upkeep {
  const expiresAt = now + grantedMs;
  const shortened = grantedMs < term.ttlMs;
  // A shortened grant is renewed again while there is room, which notices a raised maximum or a revocation.
  const isLast = shortened && grantedMs <= 2 * ROUNDING_MS;
  return {
    term: { ...term, expiresAt, maxExpiresAt: shortened ? expiresAt : null },
    dueAt: isLast ? expiresAt : now + renewalDelayMs(grantedMs, fraction),
    failures: 0,
    lastError: null,
  };
}

/** What follows a renewal attempt: more upkeep, or the reason why the term is over. */
export function afterRenewal(
  { term, failures }: Pick<Upkeep, 'term' | 'failures'>,
  attempt: RenewalAttempt,
  now: number,
  fraction: number,
): Upkeep | TermEnd {
  const remainingMs = term.expiresAt - now;
  switch (attempt.outcome) {
    case 'renewed':
      return afterGrant(term, attempt.ttlMs, now, fraction);
    case 'gone':
      return whyGone(term, now);
    case 'exhausted':
      if (remainingMs <= 0) return 'max_ttl';
      return {
        term: { ...term, maxExpiresAt: term.expiresAt },
        dueAt: term.expiresAt,
        failures: 0,
        lastError: null,
      };
    case 'failed':
      if (remainingMs <= 0) return whyGone(term, now);
      return {
        term,
        dueAt: now + renewRetryDelayMs(failures + 1, remainingMs, fraction),
        failures: failures + 1,
        lastError: attempt.cause,
      };
  }
}
