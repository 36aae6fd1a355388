import { Agent, type Dispatcher } from 'undici';
import { ProviderError } from '../leases/ports/provider.ts';
import { parseJson } from '../util/json.ts';
import { unreachableError } from './failures.ts';

const MAX_REPLY_BYTES = 1024 * 1024;

export interface HttpRequest {
  readonly uri: string;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  /** The body, before it is serialized. */
  readonly json?: unknown;
  /** Covers the whole call, from connecting to the last byte of the reply. */
  readonly timeoutMs: number;
}

export interface HttpReply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  /** The parsed body. Undefined if the body is not JSON. */
  readonly body: unknown;
}

/**
 * Calls a provider's JSON API over pooled connections. The client follows no redirects, always
 * verifies certificates, and puts no part of a request into an error, since requests hold secrets.
 */
export class JsonHttpClient {
  readonly #serviceName: string;
  readonly #agent: Agent;

  /** `serviceName` is for error messages. `ca` holds PEM certificates to trust instead of the system's. */
  constructor(serviceName: string, ca: string | undefined, connectTimeoutMs: number) {
    this.#serviceName = serviceName;
    this.#agent = new Agent({
      connect: { ca, timeout: connectTimeoutMs, rejectUnauthorized: true },
      maxResponseSize: MAX_REPLY_BYTES,
      // Each request's own `timeoutMs` replaces these two.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  /** Resolves to the reply, whatever its status. Rejects with a `ProviderError` if there is no complete reply. */
  send(request: HttpRequest): Promise<HttpReply> {
    return this.#dispatch(request).catch((error: unknown) => {
      if (error instanceof Error && error.name === 'ResponseExceededMaxSizeError')
        throw new ProviderError('refused', `${this.#serviceName}'s reply is larger than the limit of 1 MiB.`);
      throw unreachableError(this.#serviceName, error, request.timeoutMs);
    });
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  /** Uses undici's low-level `dispatch`, because the streams and abort signals of its `request` are slow. */
  #dispatch({ uri, method, headers, json, timeoutMs }: HttpRequest): Promise<HttpReply> {
    return new Promise((resolve, reject) => {
      const { origin, pathname, search } = new URL(uri);
      const body = json === undefined ? undefined : JSON.stringify(json);
      const chunks: Buffer[] = [];
      let status = 0;
      let replyHeaders: HttpReply['headers'] = {};
      let controller: Dispatcher.DispatchController | undefined;
      let timeoutError: Error | undefined;
      const timer = setTimeout(() => {
        timeoutError = new DOMException('', 'TimeoutError');
        reject(timeoutError);
        controller?.abort(timeoutError);
      }, timeoutMs);
      this.#agent.dispatch(
        {
          origin,
          path: pathname + search,
          method,
          headers: { 'content-type': 'application/json', ...headers },
          body,
        },
        {
          onRequestStart(requestController) {
            controller = requestController;
            // The time can run out while the request waits for a connection.
            if (timeoutError) controller.abort(timeoutError);
          },
          onResponseStart(_controller, receivedStatus, receivedHeaders) {
            status = receivedStatus;
            replyHeaders = receivedHeaders;
          },
          onResponseData(_controller, chunk) {
            chunks.push(chunk);
          },
          onResponseEnd() {
            clearTimeout(timer);
            resolve({ status, headers: replyHeaders, body: parseJson(Buffer.concat(chunks).toString()) });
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
