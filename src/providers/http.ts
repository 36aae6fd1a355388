import { Agent, type Dispatcher } from 'undici';
import { ProviderError } from '../leases/ports/provider.ts';
import { unreachable } from './failures.ts';

const MAX_REPLY_BYTES = 1024 * 1024;

export interface HttpRequest {
  readonly uri: string;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly json?: unknown;
  readonly timeoutMs: number;
}

export interface HttpReply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  /** Undefined if it is no JSON. */
  readonly body: unknown;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The value under a path of keys in a reply. */
export function fieldOf(body: unknown, ...path: readonly string[]): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], body);
}

export function textOf(body: unknown, ...path: readonly string[]): string | undefined {
  const value = fieldOf(body, ...path);
  return typeof value === 'string' ? value : undefined;
}

/** JSON calls to one service. It follows no redirect, always checks certificates, and its errors hold no request. */
export class Http {
  readonly #service: string;
  readonly #dispatcher: Agent;

  constructor(service: string, ca: string | undefined, connectTimeoutMs: number) {
    this.#service = service;
    this.#dispatcher = new Agent({
      connect: { ca, timeout: connectTimeoutMs, rejectUnauthorized: true },
      maxResponseSize: MAX_REPLY_BYTES,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  /** Rejects with a `ProviderError` if there is no reply. */
  send(request: HttpRequest): Promise<HttpReply> {
    return this.#exchange(request).catch((error: unknown) => {
      if (error instanceof Error && error.name === 'ResponseExceededMaxSizeError')
        throw new ProviderError('refused', `${this.#service}'s reply is larger than the limit of 1 MiB.`);
      throw unreachable(this.#service, error, request.timeoutMs);
    });
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  /** On undici's own handler interface, since its streams and abort signals are dear. */
  #exchange({ uri, method, headers, json, timeoutMs }: HttpRequest): Promise<HttpReply> {
    return new Promise((resolve, reject) => {
      const { origin, pathname, search } = new URL(uri);
      const body = json === undefined ? undefined : JSON.stringify(json);
      const chunks: Buffer[] = [];
      let head: Omit<HttpReply, 'body'> = { status: 0, headers: {} };
      let call: Dispatcher.DispatchController | undefined;
      let timeout: Error | undefined;
      const timer = setTimeout(() => {
        timeout = new DOMException('', 'TimeoutError');
        reject(timeout);
        call?.abort(timeout);
      }, timeoutMs);
      this.#dispatcher.dispatch(
        {
          origin,
          path: pathname + search,
          method,
          headers: { 'content-type': 'application/json', ...headers },
          body,
        },
        {
          onRequestStart(controller) {
            call = controller;
            if (timeout) controller.abort(timeout);
          },
          onResponseStart: (_controller, status, replyHeaders) =>
            void (head = { status, headers: replyHeaders }),
          onResponseData: (_controller, chunk) => void chunks.push(chunk),
          onResponseEnd() {
            clearTimeout(timer);
            resolve({
              status: head.status,
              headers: head.headers,
              body: parseJson(Buffer.concat(chunks).toString()),
            });
          },
          onResponseError(_controller, error) {
            clearTimeout(timer);
            reject(error);
          },
        },
      );
    });
  }
}
