import { Agent, type Dispatcher } from 'undici';
import { ProviderError } from '../../leases/ports/provider.ts';
import { scrub, unreachable, VaultRefusal } from './errors.ts';

const MAX_REPLY_BYTES = 1024 * 1024;

/** What node-vault hands to its transport, with our own additions passed through. */
export interface TransportRequest {
  readonly uri: string;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly json?: unknown;
  readonly timeoutMs: number;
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

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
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
  const dispatcher = new Agent({
    connect: { ca, timeout: connectTimeoutMs, rejectUnauthorized: true },
    maxResponseSize: MAX_REPLY_BYTES,
    headersTimeout: 0,
    bodyTimeout: 0,
  });

  /** On undici's own handler interface, since its streams and abort signals are dear. */
  function exchange({ uri, method, headers, json, timeoutMs }: TransportRequest): Promise<[number, string]> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let status = 0;
      let call: Dispatcher.DispatchController | undefined;
      let timeout: Error | undefined;
      const timer = setTimeout(() => {
        timeout = new DOMException('', 'TimeoutError');
        reject(timeout);
        call?.abort(timeout);
      }, timeoutMs);
      const { origin, pathname, search } = new URL(uri);
      dispatcher.dispatch(
        {
          origin,
          path: pathname + search,
          method,
          headers: { 'x-vault-request': 'true', 'content-type': 'application/json', ...headers },
          body: json === undefined ? undefined : JSON.stringify(json),
        },
        {
          onRequestStart(controller) {
            call = controller;
            if (timeout) controller.abort(timeout);
          },
          onResponseStart: (_controller, statusCode) => void (status = statusCode),
          onResponseData: (_controller, chunk) => void chunks.push(chunk),
          onResponseEnd() {
            clearTimeout(timer);
            resolve([status, Buffer.concat(chunks).toString()]);
          },
          onResponseError(_controller, error) {
            clearTimeout(timer);
            reject(error);
          },
        },
      );
    });
  }

  return {
    async send(outgoing) {
      const [statusCode, text] = await exchange(outgoing).catch((error: unknown) => {
        if (error instanceof Error && error.name === 'ResponseExceededMaxSizeError')
          throw new ProviderError('refused', "Vault's reply is larger than the limit of 1 MiB.");
        throw unreachable(error, outgoing.timeoutMs);
      });
      const body = parseJson(text);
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
    close: () => dispatcher.destroy(),
  };
}
