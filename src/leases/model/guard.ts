import type { Handle } from '../ports/provider.ts';
import type { BaseRecord } from './record.ts';
import type { Term } from './term.ts';

/** A run's own parent credential at one provider. The record is removed once the guard is gone. */
export interface Guard extends BaseRecord {
  readonly kind: 'guard';
  readonly state: 'active' | 'revoking';
  readonly runId: string;
  readonly provider: string;
  readonly handle: Handle;
  /** Null once nothing more may be minted under it. It is still renewed for the leases that it has. */
  readonly sealedSecret: string | null;
  readonly term: Term;
  /** Until then a mint that got no answer may still be going on under it. */
  readonly busyUntil: number | null;
  readonly failures: number;
  readonly lastError: string | null;
}

/** A guard that expires during a mint leaks the credential, so one that is this low is renewed first. */
export function isRunningLow(guard: Guard, now: number): boolean {
  return guard.term.expiresAt - now < guard.term.ttlMs / 3;
}

/** Revoking a guard during a mint leaks the credential too. Revoked after it, the guard takes it along. */
export function isBusy(guard: Guard, now: number): boolean {
  return guard.busyUntil !== null && now < guard.busyUntil;
}
