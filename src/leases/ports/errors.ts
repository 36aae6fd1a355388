import type { Denial } from '../model/notes.ts';
import { type ErrorDetails, ProviderError } from './provider.ts';

export type BrokerErrorCode =
  | 'invalid_request'
  | 'invalid_params'
  | 'invalid_token'
  | 'unknown_signing_key'
  | 'invalid_signature'
  | 'issuer_unavailable'
  | 'job_finished'
  | 'caller_blocked'
  | 'rate_limited'
  | 'forbidden'
  | 'role_not_allowed'
  | 'not_found'
  | 'open_in_progress'
  | 'lease_not_stuck'
  | 'lock_held'
  | 'run_ended'
  | 'lease_closed'
  | 'idempotency_key_reused'
  | 'quota_exceeded'
  | 'provider_refused'
  | 'provider_unavailable'
  | 'store_unavailable'
  | 'unknown_format'
  | 'overloaded'
  | 'shutting_down';

/** A failure that the caller is told about. Its message names the cause and holds no secret. */
export class BrokerError extends Error {
  override readonly name = 'BrokerError';
  readonly code: BrokerErrorCode;
  /** Why the run or lease is over, for `run_ended` and `lease_closed`. */
  readonly reason: string | undefined;
  readonly details: ErrorDetails;

  constructor(code: BrokerErrorCode, message: string, reason?: string, details: ErrorDetails = {}) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }
}

/** The policy says no. Only its message is for the caller. */
export class DeniedError extends BrokerError {
  readonly denial: Denial;

  constructor(message: string, denial: Denial) {
    super('role_not_allowed', message);
    this.denial = denial;
  }
}

export function hasCode(error: unknown, ...codes: BrokerErrorCode[]): error is BrokerError {
  return error instanceof BrokerError && codes.includes(error.code);
}

/** Text that is safe to store and show. A foreign error's message may quote a secret, so only its name is. */
export function causeOf(error: unknown): string {
  if (error instanceof BrokerError || error instanceof ProviderError) return error.message;
  return `unexpected ${error instanceof Error ? error.name : 'error'}`;
}

/** A foreign error's stack without its message, for the log. */
export function framesOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const frames = error.stack?.replace(error.message, '').split('\n') ?? [];
  return frames.filter((line) => /^\s+at /.test(line)).join('\n');
}
