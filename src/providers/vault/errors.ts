import { ProviderError, type ProviderFailure } from '../../leases/ports/provider.ts';

const MAX_TEXT_LENGTH = 500;

function failureOf(status: number): ProviderFailure {
  if (status === 401 || status === 403) return 'denied';
  const mayPass = status >= 500 || [307, 408, 412, 429, 473].includes(status);
  return mayPass ? 'unavailable' : 'refused';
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

/** Vault quotes its plugins, and a proxy may quote the request. */
export function scrub(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length > 0)
    .reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text)
    .replace(/\bhv[sbr]\.[\w.-]{16,}/g, '[secret]')
    .replace(/(:\/\/[^\s:/@]*:)\S+@/g, '$1[secret]@')
    .replace(/\b(password|identified by)(\s*=\s*|\s+(?=['"]))('[^']*'|"[^"]*"|\S+)/gi, '$1 [secret]')
    .replace(/at or near "'[^']*'"/g, 'at or near a quoted value')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/^\d+ errors? occurred: \* /, '')
    .slice(0, MAX_TEXT_LENGTH);
}

/** Uses only the error's code: its other fields may hold the request. */
export function unreachable(error: unknown, timeoutMs: number): ProviderError {
  const name = error instanceof Error ? error.name : 'error';
  const code =
    error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : name;
  if (name === 'TimeoutError') {
    return new ProviderError('unavailable', `Vault did not answer within ${timeoutMs / 1000} s.`, {
      unanswered: true,
    });
  }
  const isTls = /CERT|SELF_SIGNED|UNABLE_TO/.test(code);
  const neverConnected = isTls || /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|CONNECT_TIMEOUT/.test(code);
  const remedy = isTls ? " Check the provider's address and ca_cert_file." : '';
  return new ProviderError('unavailable', `Vault cannot be reached (${code}).${remedy}`, {
    unanswered: !neverConnected,
  });
}
