import { ProviderError, type ProviderFailure } from '../../leases/ports/provider.ts';
import { failureOfStatus } from '../failures.ts';

/** A standby's redirect, a node that is behind, and a performance standby. */
const PASSING_STATUSES = [307, 412, 473];

function failureOf(status: number): ProviderFailure {
  return PASSING_STATUSES.includes(status) ? 'unavailable' : failureOfStatus(status);
}

/** An answer other than a success, from Vault or from a load balancer in front of it. */
export class VaultRefusal extends ProviderError {
  readonly status: number;
  /** Passing and permanent failures are both 400, so callers have to read this. */
  readonly text: string;

  constructor(status: number, text: string, isFromVault: boolean) {
    super(failureOf(status), `Vault answered ${status}: ${text}`, {
      unanswered: !isFromVault && status >= 500,
    });
    this.status = status;
    this.text = text;
  }
}

export function saysAnyOf(error: unknown, ...phrases: string[]): boolean {
  // Matched at the start: what a database said is quoted further on, and must not pass for Vault's verdict.
  return (
    error instanceof VaultRefusal &&
    error.status < 500 &&
    phrases.some((phrase) => error.text.startsWith(phrase))
  );
}
