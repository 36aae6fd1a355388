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
  invalid_settings: {
    summary: 'The Sublet provider is misconfigured',
    provider: '"token" and "ca_cert_file"',
  },
  unknown_signing_key: { summary: 'The Sublet broker refused the token', provider: '"token"' },
  role_not_allowed: { summary: 'The role is unknown or not allowed', attribute: 'role' },
  quota_exceeded: { summary: 'Too many live leases', attribute: 'role' },
  provider_refused: { summary: 'The credential was refused at its source', attribute: 'role' },
  provider_unavailable: { summary: "The credential's source is unavailable", attribute: 'role' },
  invalid_params: { summary: 'The params were refused', attribute: 'params' },
  run_ended: { summary: 'The Sublet run has ended' },
};

/** The broker names the field of a malformed request first, and those fields are the attributes. */
function explainInvalidRequest(message: string): Explanation {
  const summary = 'The Sublet broker refused the request';
  if (message.startsWith('labels')) return { summary, provider: '"labels"' };
  if (message.startsWith('heartbeat_timeout')) return { summary, provider: '"heartbeat_timeout"' };
  return { summary, attribute: message.startsWith('role') ? 'role' : 'params' };
}

/** What Terraform is told about an open that failed. */
export function refusalOf(error: unknown, interrupted: AbortSignal): unknown {
  if (interrupted.aborted)
    return new Refusal('Interrupted', 'Terraform was told to stop before the lease was opened.');
  if (!(error instanceof SubletError)) return error;
  const { summary, attribute, provider }: Explanation =
    error.code === 'invalid_request' || error.code === 'body_too_large'
      ? explainInvalidRequest(error.message)
      : (EXPLANATIONS[error.code] ?? { summary: 'The lease could not be opened' });
  return new Refusal(
    summary,
    error.message + (provider ? `\n\nIn provider "sublet", see ${provider}.` : ''),
    attribute,
  );
}
