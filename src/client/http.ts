import http from 'node:http';
import https from 'node:https';
import type { Problem } from '../api/problems.ts';
import { tlsFailureOf } from '../util/network.ts';
import { SubletError } from './errors.ts';
import type { Settings } from './settings.ts';

/** Holds the receipt of a run with the most leases that a broker allows. */
const MAX_REPLY_BYTES = 16 * 1024 * 1024;

export interface Call {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly path: string;
  readonly token: string;
  readonly body?: unknown;
  readonly idempotencyKey?: string;
  /** In a header, which a broker that does not know it ignores. */
  readonly joined?: boolean;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function isProblem(body: object | undefined): body is Problem {
  return body !== undefined && 'code' in body && typeof body.code === 'string' && 'detail' in body;
}

/** Built on Node's own HTTP client, which costs a command no start-up time. */
export class Http {
  readonly #address: string;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor({ address, ca }: Pick<Settings, 'address' | 'ca'>) {
    this.#address = address;
    this.#protocol = address.startsWith('https:') ? https : http;
    this.#agent = new this.#protocol.Agent({ keepAlive: true, ca });
  }

  /** One attempt. Redirects are not followed, since the token would go with them. */
  async send<Reply>(call: Call): Promise<Reply> {
    const [status, text] = await this.#exchange(call).catch((error: unknown) => {
      call.signal?.throwIfAborted();
      throw this.#networkError(error);
    });
    const body = parseObject(text);
    if (status >= 200 && status < 300 && body) return body as Reply;
    if (isProblem(body)) {
      const { code, detail, reason, holder, request_id: requestId } = body;
      // An operator needs the id to find out why, and often gets only this message.
      const message = code === 'role_not_allowed' ? `${detail} (request ${requestId})` : detail;
      throw new SubletError(code, message, { status, reason, requestId, holder });
    }
    const message = `${this.#address} answered ${status}, but not as a Sublet broker does. Check the address.`;
    throw new SubletError('unexpected_reply', message, { status });
  }

  close(): void {
    this.#agent.destroy();
  }

  #exchange({
    method,
    path,
    token,
    body,
    idempotencyKey,
    joined,
    timeoutMs,
    signal,
  }: Call): Promise<[number, string]> {
    const headers = {
      authorization: `Bearer ${token}`,
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
      ...(joined && { 'sublet-joined': 'true' }),
    };
    return new Promise((resolve, reject) => {
      const request = this.#protocol.request(this.#address + path, {
        method,
        headers,
        signal,
        agent: this.#agent,
      });
      const fail = (code: string): void => void request.destroy(Object.assign(new Error(code), { code }));
      const timer = setTimeout(() => fail(`no answer within ${timeoutMs / 1000} s`), timeoutMs);
      request.on('close', () => clearTimeout(timer));
      request.on('error', reject);
      request.on('response', (response) => {
        const chunks: Buffer[] = [];
        let size = 0;
        response.on('data', (chunk: Buffer) => {
          size += chunk.length;
          if (size > MAX_REPLY_BYTES) fail('a reply of more than 16 MiB');
          else chunks.push(chunk);
        });
        response.on('error', reject);
        response.on('end', () => resolve([response.statusCode ?? 0, Buffer.concat(chunks).toString()]));
      });
      request.end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  #networkError(error: unknown): SubletError {
    const code = (error as NodeJS.ErrnoException).code ?? 'unknown error';
    if (tlsFailureOf(code)) {
      const remedy = 'Check http against https in the address, and name its CA in SUBLET_CACERT.';
      return new SubletError('tls_failed', `No TLS connection to ${this.#address} (${code}). ${remedy}`);
    }
    return new SubletError(
      'unreachable',
      `Cannot reach the broker at ${this.#address} (${code}). Check SUBLET_ADDR.`,
    );
  }
}
