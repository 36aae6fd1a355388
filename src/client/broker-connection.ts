import http from 'node:http';
import https from 'node:https';
import type { Problem } from '../api/problems.ts';
import { isMapping, parseJson } from '../util/json.ts';
import { tlsFailureOf } from '../util/network.ts';
import { SubletError, systemErrorCode } from './errors.ts';
import { withFirstCallRetries } from './retry.ts';
import type { Settings } from './settings.ts';

/** Longer than a broker takes to answer, or to report that it cannot. */
const DEFAULT_TIMEOUT_MS = 15_000;

/** Large enough for the receipt of a run with the most leases that a broker allows. */
const MAX_REPLY_BYTES = 16 * 1024 * 1024;

export interface BrokerRequest {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly path: string;
  readonly token: string;
  readonly body?: unknown;
  readonly idempotencyKey?: string;
  /**
   * Whether this process joined the run. Sent as a header, because a broker ignores a header that it does not
   * know.
   */
  readonly joined?: boolean;
  /** The limit for one attempt. Default: 15 s. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal | undefined;
}

interface RawReply {
  readonly status: number;
  readonly text: string;
  readonly retryAfterSeconds: number | undefined;
}

/** `Retry-After` holds a number of seconds, or a date. */
function parseRetryAfter(header: string | undefined): number | undefined {
  if (header === undefined) return undefined;
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return seconds >= 0 ? seconds : undefined;
}

function isProblem(body: unknown): body is Problem {
  return isMapping(body) && typeof body.code === 'string' && 'detail' in body;
}

function errorFromProblem(problem: Problem, { status, retryAfterSeconds }: RawReply): SubletError {
  const { code, detail, reason, holder, request_id: requestId } = problem;
  // An operator needs the request's id to explain a denial, and is often shown nothing but this message.
  const message = code === 'role_not_allowed' ? `${detail} (request ${requestId})` : detail;
  return new SubletError(code, message, { status, reason, requestId, holder, retryAfterSeconds });
}

function headersFor({ token, body, idempotencyKey, joined }: BrokerRequest): Record<string, string> {
  return {
    authorization: `Bearer ${token}`,
    ...(body !== undefined && { 'content-type': 'application/json' }),
    ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
    ...(joined && { 'sublet-joined': 'true' }),
  };
}

/**
 * Sends JSON requests to one broker over kept-alive connections, and turns failures into `SubletError`s.
 * Built on Node's own HTTP client, because loading an HTTP library would slow the start of every command.
 */
export class BrokerConnection {
  readonly #address: string;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor({ address, ca }: Pick<Settings, 'address' | 'ca'>) {
    this.#address = address;
    this.#protocol = address.startsWith('https:') ? https : http;
    this.#agent = new this.#protocol.Agent({ keepAlive: true, ca });
  }

  /** Makes one attempt. Redirects are not followed, because the token would be sent to the new address. */
  async send<Reply>(request: BrokerRequest): Promise<Reply> {
    const reply = await this.#exchange(request).catch((error: unknown) => {
      request.signal?.throwIfAborted();
      throw this.#networkError(error);
    });
    const { status, text, retryAfterSeconds } = reply;
    const body = parseJson(text);
    if (status >= 200 && status < 300 && body instanceof Object) return body as Reply;
    if (isProblem(body)) throw errorFromProblem(body, reply);
    const message = `${this.#address} answered ${status}, but not as a Sublet broker does. Check the address.`;
    throw new SubletError('unexpected_reply', message, { status, retryAfterSeconds });
  }

  close(): void {
    this.#agent.destroy();
  }

  #exchange(request: BrokerRequest): Promise<RawReply> {
    const { method, path, body, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = request;
    const options = { method, headers: headersFor(request), signal, agent: this.#agent };
    return new Promise((resolve, reject) => {
      const outgoing = this.#protocol.request(this.#address + path, options);
      // The cause goes into `code`, where `#networkError` also finds the causes of Node's own errors.
      const fail = (cause: string): void => {
        outgoing.destroy(Object.assign(new Error(cause), { code: cause }));
      };
      const timer = setTimeout(() => fail(`no answer within ${timeoutMs / 1000} s`), timeoutMs);
      outgoing.on('close', () => clearTimeout(timer));
      outgoing.on('error', reject);
      outgoing.on('response', (response) => {
        const chunks: Buffer[] = [];
        let size = 0;
        response.on('data', (chunk: Buffer) => {
          size += chunk.length;
          if (size > MAX_REPLY_BYTES) fail('a reply of more than 16 MiB');
          else chunks.push(chunk);
        });
        response.on('error', reject);
        response.on('end', () =>
          resolve({
            status: response.statusCode ?? 0,
            text: Buffer.concat(chunks).toString(),
            retryAfterSeconds: parseRetryAfter(response.headers['retry-after']),
          }),
        );
      });
      outgoing.end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  #networkError(error: unknown): SubletError {
    const code = systemErrorCode(error) ?? 'unknown error';
    if (tlsFailureOf(code)) {
      const advice =
        "Check whether the address needs http or https, and name the broker's CA in SUBLET_CACERT.";
      return new SubletError('tls_failed', `No TLS connection to ${this.#address} (${code}). ${advice}`);
    }
    return new SubletError(
      'unreachable',
      `Cannot reach the broker at ${this.#address} (${code}). Check SUBLET_ADDR.`,
    );
  }
}

/**
 * Sends a request on a connection of its own, with retries, so the request must be safe to repeat.
 * For code that has no `Run` to send it through.
 */
export async function callBroker<Reply>(settings: Settings, request: BrokerRequest): Promise<Reply> {
  const connection = new BrokerConnection(settings);
  try {
    return await withFirstCallRetries(settings, request.signal, () => connection.send<Reply>(request));
  } finally {
    connection.close();
  }
}
