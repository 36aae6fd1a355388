import type { Handle, TokenFacts } from '../ports/provider.ts';
import { revokeRetryDelayMs } from './timing.ts';
import type { BaseRecord } from './record.ts';
import type { EndReason, CallerName } from './run.ts';
import type { Term } from './term.ts';

const NEXT_STATES = {
  /** The intent is saved, with a deadline, and the provider is being asked. */
  opening: ['active', 'failed', 'revoking'],
  /** Delivered, and being renewed. */
  active: ['revoking', 'released'],
  /** Revocation is wanted and not yet confirmed. */
  revoking: ['revoked', 'stuck'],
  /** Revocation keeps failing. The cause is kept and retries go on. */
  stuck: ['revoked', 'abandoned'],
  /** The provider confirmed that it is gone. */
  revoked: [],
  /** Closed, but the provider cannot revoke it. It works until it expires. */
  released: [],
  /** Never delivered. */
  failed: [],
  /** An operator gave up on revoking it. */
  abandoned: [],
} as const;

export type LeaseState = keyof typeof NEXT_STATES;
export const LEASE_STATES = Object.keys(NEXT_STATES) as LeaseState[];

export const STUCK_AFTER_FAILURES = 6;

export const LOSS_REASONS = ['max_ttl', 'expired', 'revoked_elsewhere', 'guard_lost', 'operator'] as const;
export type LossReason = (typeof LOSS_REASONS)[number];
export type UndeliveredReason =
  | 'provider_error'
  | 'open_interrupted'
  | 'caller_gone'
  | 'rejected'
  | 'late_mint';
export type LeaseReason = 'closed' | EndReason | LossReason | UndeliveredReason;

/** What the provider handed out, less the secret. */
export interface Grant {
  readonly handle: Handle;
  readonly renewable: boolean;
  readonly revocable: boolean;
  /** The guard that it dies with. */
  readonly guardId: string | null;
  /** Null if it never expires. */
  readonly term: Term | null;
  readonly tokenFacts: TokenFacts | null;
  /** For what is exclusive: how long its holder may go on after the last heartbeat that confirmed it. */
  readonly holdMs?: number | undefined;
  /** Its holder has joined the run, so that whoever ends the run does not speak for it. */
  readonly outlastsRun?: boolean | undefined;
  readonly confirmEveryMs?: number | undefined;
  /** It is not delivered before this. */
  readonly settlesAt?: number | undefined;
  /** What the provider calls it, such as a Vault lease id. */
  readonly providerId?: string | undefined;
  /** The fields of the secret that its role declares as not secret. */
  readonly publicFields?: Readonly<Record<string, string>> | undefined;
}

export interface Idempotency {
  readonly keyHash: string;
  readonly requestHash: string;
  /** The secret for a repeated open, kept only while the lease is active. */
  readonly sealedReply: string | null;
}

export interface Lease extends BaseRecord {
  readonly kind: 'lease';
  readonly state: LeaseState;
  readonly runId: string;
  /** Its run's caller's. */
  readonly account: string;
  /** Likewise. Absent from what the first release stored. */
  readonly holder?: CallerName | undefined;
  readonly role: string;
  readonly provider: string;
  readonly mount: string;
  /** Null until something is minted. */
  readonly grant: Grant | null;
  /** What to revoke if the open is cut short, where that is known beforehand. */
  readonly foreseenHandle?: Handle | undefined;
  /** It is closed, and is not to be revoked before this, unless its holder lets go. */
  readonly heldUntil?: number | undefined;
  readonly idempotency: Idempotency | null;
  readonly reason: LeaseReason | null;
  /** It died under a live run. */
  readonly lost: boolean;
  /** Failures in a row of the present work, renewing or revoking. */
  readonly failures: number;
  readonly lastError: string | null;
  readonly abandonment: { readonly by: string; readonly reason: string } | null;
  readonly openedAt: number | null;
  readonly renewedAt: number | null;
  readonly closedAt: number | null;
  readonly endedAt: number | null;
}

export interface Closure {
  readonly reason: LeaseReason;
  readonly lost: boolean;
}

export function isFinal(lease: Lease): boolean {
  return NEXT_STATES[lease.state].length === 0;
}

export function isBeingRevoked(lease: Lease): boolean {
  return lease.state === 'revoking' || lease.state === 'stuck';
}

/** The only way in which a lease changes state. */
export function moveTo(lease: Lease, state: LeaseState, now: number, fields: Partial<Lease> = {}): Lease {
  const allowed: readonly LeaseState[] = NEXT_STATES[lease.state];
  if (!allowed.includes(state)) throw new RangeError(`A lease cannot go from ${lease.state} to ${state}`);
  const moved = { ...lease, state };
  return isFinal(moved) ? { ...moved, dueAt: null, endedAt: now, ...fields } : { ...moved, ...fields };
}

/** Otherwise a holder may be at work, and not know yet that its lease is over. */
function holderHasStopped({ grant }: Lease, reason: LeaseReason): boolean {
  if (reason === 'completed') return !grant?.outlastsRun;
  return reason === 'closed' || reason === 'heartbeat_timeout' || reason === 'caller_gone';
}

export function isHeld(lease: Lease, now: number): boolean {
  return lease.state === 'revoking' && now < (lease.heldUntil ?? 0);
}

/** An active lease, or a minted one that will not be delivered, on its way out. */
export function closed(lease: Lease, closure: Closure, now: number, revokeAt: number): Lease {
  const fields = {
    ...closure,
    closedAt: now,
    failures: 0,
    idempotency: lease.idempotency && { ...lease.idempotency, sealedReply: null },
  };
  const holdMs = lease.state === 'active' && !holderHasStopped(lease, closure.reason) && lease.grant?.holdMs;
  if (holdMs)
    return moveTo(lease, 'revoking', now, { ...fields, heldUntil: now + holdMs, dueAt: now + holdMs });
  if (lease.grant?.revocable) return moveTo(lease, 'revoking', now, { ...fields, dueAt: revokeAt });
  return moveTo(lease, lease.state === 'opening' ? 'failed' : 'released', now, fields);
}

/** An open that yielded nothing. `mayHaveMintedBy` is when whatever it set going at the provider will be over. */
export function cutShort(
  lease: Lease,
  fields: Pick<Lease, 'reason' | 'lastError'>,
  now: number,
  mayHaveMintedBy: number | null,
): Lease {
  if (!lease.foreseenHandle || mayHaveMintedBy === null) return moveTo(lease, 'failed', now, fields);
  return moveTo(lease, 'revoking', now, {
    ...fields,
    closedAt: now,
    heldUntil: mayHaveMintedBy,
    dueAt: mayHaveMintedBy,
  });
}

export function afterFailedRevocation(lease: Lease, cause: string, now: number, fraction: number): Lease {
  const failures = lease.failures + 1;
  const fields = { failures, lastError: cause, dueAt: now + revokeRetryDelayMs(failures, fraction) };
  const getsStuck = lease.state === 'revoking' && failures >= STUCK_AFTER_FAILURES;
  return getsStuck ? moveTo(lease, 'stuck', now, fields) : { ...lease, ...fields };
}
