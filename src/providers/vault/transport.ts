import { ProviderError } from '../../leases/ports/provider.ts';
import { Http, type HttpRequest } from '../http.ts';
import { scrub } from '../scrub.ts';
import { VaultRefusal } from './errors.ts';

/** What node-vault hands to its transport, with our own additions passed through. */
export interface TransportRequest extends HttpRequest {
  /** To be kept out of error messages. */
  readonly secrets: readonly string[];
}

interface TransportReply {
  readonly statusCode: number;
  readonly body: unknown;
}

export interface Transport {
  send(this: void, request: TransportRequest): Promise<TransportReply>;
  close(): Promise<void>;
}

/** Undefined for a reply that is not in Vault's own form. */
function errorsOf(body: unknown): unknown[] | undefined {
  const errors = typeof body === 'object' && body !== null && 'errors' in body ? body.errors : undefined;
  return Array.isArray(errors) ? errors : undefined;
}

function errorTextOf(status: number, errors: unknown[] = []): string {
  if (status === 307)
    return 'a redirect, which is not followed. Use the address of the active node or of a load balancer';
  if (errors.length > 0) return errors.join('; ');
  return status === 404 ? 'nothing is at that path' : 'no reason given';
}

/**
 * Stands in for node-vault's axios transport, which has no timeout, follows redirects with the token, lets
 * VAULT_SKIP_VERIFY turn TLS checks off, and throws errors that hold the token. Only successes reach
 * node-vault, since it takes some refusals for one.
 */
export function createTransport(ca: string | undefined, connectTimeoutMs: number): Transport {
  const http = new Http('Vault', ca, connectTimeoutMs);
  return {
    async send(outgoing) {
      const { status: statusCode, body } = await http.send(outgoing);
      if (statusCode !== 200 && statusCode !== 204) {
        const errors = errorsOf(body);
        throw new VaultRefusal(
          statusCode,
          scrub(errorTextOf(statusCode, errors), outgoing.secrets),
          errors !== undefined,
        );
      }
      if (statusCode === 204) return { statusCode, body: {} };
      if (typeof body === 'object' && body !== null) return { statusCode, body };
      throw new ProviderError('unavailable', "The provider's address answered, but not as Vault does.");
    },
    close: () => http.close(),
  };
}
