import type { ProblemCode } from '../api/problems.ts';

/** The broker's own codes, and four for what goes wrong before it can answer. */
export type SubletErrorCode =
  | ProblemCode
  /** An option or a `SUBLET_` variable is missing or malformed. */
  | 'invalid_settings'
  /** No connection, or no answer in time. */
  | 'unreachable'
  /** The broker's certificate is not trusted, or the address does not speak TLS. */
  | 'tls_failed'
  /** Something answered, but not as a broker does. */
  | 'unexpected_reply';

/**
 * The only error that this library throws. Its message names the cause and holds no secret.
 *
 * @example
 * try {
 *   await run.open('orders-db');
 * } catch (error) {
 *   if (error instanceof SubletError && error.code === 'quota_exceeded') console.error('Try later');
 * }
 */
export class SubletError extends Error {
  override readonly name = 'SubletError';
  /** Stable: branch on this, not on the message. */
  readonly code: SubletErrorCode;
  /** The HTTP status, if there was a reply. */
  readonly status: number | undefined;
  /** With `run_ended` and `lease_closed`: why it is over. */
  readonly reason: string | undefined;
  /** Finds the request in the broker's log. */
  readonly requestId: string | undefined;
  /** With `lock_held`: the holder's lock information. */
  readonly holder: Readonly<Record<string, string>> | undefined;

  constructor(
    code: SubletErrorCode,
    message: string,
    details: { status?: number; reason?: string; requestId?: string; holder?: Record<string, string> } = {},
  ) {
    super(message);
    this.code = code;
    this.status = details.status;
    this.reason = details.reason;
    this.requestId = details.requestId;
    this.holder = details.holder;
  }
}

export function hasCode(error: unknown, ...codes: SubletErrorCode[]): error is SubletError {
  return error instanceof SubletError && codes.includes(error.code);
}
