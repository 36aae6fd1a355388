import { SubletError, type SubletErrorCode } from '../client/errors.ts';
import { Refusal } from './protocol/definition.ts';

interface Explanation {
  readonly summary: string;
  /** The attribute of the lease that is at fault. */
  readonly attribute?: 'role' | 'params';
  /** A diagnostic cannot point into the provider's block, so its attributes are named in words. */
  readonly provider?: string;
}

const EXPLANATIONS: Partial<Record<SubletErrorCode, Explanation>> = {
  unreachable: { summary: 'The Sublet broker cannot be reached', provider: '"address"' },
  unexpected_reply: { summary: 'The address is not a Sublet broker', provider: '"address"' },
  not_found: { summary: 'The address is not a Sublet broker', provider: '"address"' },
  tls_failed: { summary: 'No TLS connection to the Sublet broker', provider: '"address" and "ca_cert_file"' },
  invalid_token: { summary: 'The Sublet broker refused the token', provider: '"token"' },
  unknown_signing_key: { summary: 'The Sublet broker refused the token', provider: '"token"' },
  role_not_allowed: { summary: 'The role is unknown or not allowed', attribute: 'role' },
  quota_exceeded: { summary: 'Too many live leases', attribute: 'role' },
  provider_refused: { summary: 'The credential was refused at its source', attribute: 'role' },
  provider_unavailable: { summary: "The credential's source is unavailable", attribute: 'role' },
  invalid_params: { summary: 'The params were refused', attribute: 'params' },
  lock_held: { summary: 'The lock is held by someone else', attribute: 'role' },
  caller_blocked: { summary: 'An operator has blocked this caller' },
  run_ended: { summary: 'The Sublet run has ended' },
};

/** The broker names the field of a malformed request first, and those fields are the attributes. */
function explainInvalidRequest(message: string): Explanation {
  const summary = 'The Sublet broker refused the request';
  if (message.startsWith('labels')) return { summary, provider: '"labels"' };
  if (message.startsWith('heartbeat_timeout')) return { summary, provider: '"heartbeat_timeout"' };
  return { summary, attribute: message.startsWith('role') ? 'role' : 'params' };
}

/** The client's message says which setting it means. */
function explainInvalidSettings(message: string): Explanation {
  const provider = /CA certificate/.test(message)
    ? '"ca_cert_file"'
    : /SUBLET_ADDR/.test(message)
      ? '"address"'
      : /token/i.test(message)
        ? '"token"'
        : undefined;
  return { summary: 'The Sublet provider is misconfigured', provider };
}

function explanationOf({ code, message }: SubletError): Explanation {
  if (code === 'invalid_request' || code === 'body_too_large') return explainInvalidRequest(message);
  if (code === 'invalid_settings') return explainInvalidSettings(message);
  return EXPLANATIONS[code] ?? { summary: 'The lease could not be opened' };
}

/** What Terraform is told about an open that failed. */
export function refusalOf(error: unknown, interrupted: AbortSignal): unknown {
  if (interrupted.aborted)
    return new Refusal('Interrupted', 'Terraform was told to stop before the lease was opened.');
  if (!(error instanceof SubletError)) return error;
  const { summary, attribute, provider } = explanationOf(error);
  return new Refusal(
    summary,
    error.message + (provider ? `\n\nIn provider "sublet", see ${provider}.` : ''),
    attribute,
  );
}
