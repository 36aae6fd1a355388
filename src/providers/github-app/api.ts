import { sign } from 'node:crypto';
import { ProviderError } from '../../leases/ports/provider.ts';
import { failureOfStatus, readProviderSecret } from '../failures.ts';
import { Http, type HttpReply, textOf } from '../http.ts';
import type { ProviderContext } from '../provider-type.ts';
import { scrub } from '../scrub.ts';
import { trimSlash } from '../settings.ts';
import type { GithubSettings } from './settings.ts';

export const GITHUB_CALL_MS = 10_000;

const DEFAULT_PAUSE_MS = 60_000;
/** GitHub's limits are by the hour. */
const MAX_PAUSE_MS = 60 * 60_000;

/** How long GitHub wants to be left alone, or undefined if the reply is no rate limit. */
function pauseMsOf({ status, headers, body }: HttpReply, now: number): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const isSpent = headers['x-ratelimit-remaining'] === '0';
  const stated = [
    Number(headers['retry-after']) * 1000,
    isSpent ? Number(headers['x-ratelimit-reset']) * 1000 - now : NaN,
  ];
  const pauseMs = stated.find((ms) => !Number.isNaN(ms));
  if (pauseMs !== undefined) return Math.min(Math.max(pauseMs, 1_000), MAX_PAUSE_MS);
  return status === 429 || isSpent || /rate limit/i.test(textOf(body, 'message') ?? '')
    ? DEFAULT_PAUSE_MS
    : undefined;
}

function rateLimited(retryAfterMs: number): ProviderError {
  const message = `GitHub's rate limit is reached, and it is not asked for ${Math.ceil(retryAfterMs / 1000)} s.`;
  return new ProviderError('unavailable', message, { retryAfterMs });
}

export class GithubRefusal extends ProviderError {
  readonly status: number;
  readonly isFromGithub: boolean;

  constructor({ status, body }: HttpReply, token: string) {
    const text = textOf(body, 'message');
    super(failureOfStatus(status), `GitHub answered ${status}: ${scrub(text ?? 'no reason given', [token])}`);
    this.status = status;
    this.isFromGithub = text !== undefined;
  }
}

/** GitHub's REST API, as the App or as one of its tokens. */
export class GithubApi {
  readonly #settings: GithubSettings;
  readonly #context: ProviderContext;
  readonly #http: Http;
  /** Apart, since GitHub counts them apart, and a limit on mints must hold up no revocation. */
  readonly #pausedUntil = { app: 0, token: 0 };

  constructor(settings: GithubSettings, context: ProviderContext) {
    this.#settings = settings;
    this.#context = context;
    this.#http = new Http(
      'GitHub',
      settings.ca_cert_file && context.readFile(settings.ca_cert_file),
      GITHUB_CALL_MS,
    );
  }

  async asApp(method: string, path: string, json?: unknown): Promise<unknown> {
    return this.#call('app', this.#signJwt(), method, path, json);
  }

  asToken(token: string, method: string, path: string): Promise<unknown> {
    return this.#call('token', token, method, path);
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  /** Dated a minute back and short of GitHub's 10 minutes, for a clock that differs from GitHub's. */
  #signJwt(): string {
    const key = readProviderSecret(this.#context, this.#settings.private_key);
    const now = Math.floor(this.#context.clock.now() / 1000);
    const { app_id: id } = this.#settings;
    const claims = { iat: now - 60, exp: now + 300, iss: /^\d+$/.test(String(id)) ? Number(id) : id };
    const text = [{ alg: 'RS256', typ: 'JWT' }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    try {
      return `${text}.${sign('sha256', Buffer.from(text), key).toString('base64url')}`;
    } catch {
      throw new ProviderError('refused', "The provider's private_key is not an RSA key in PEM.");
    }
  }

  async #call(
    budget: 'app' | 'token',
    token: string,
    method: string,
    path: string,
    json?: unknown,
  ): Promise<unknown> {
    const { clock } = this.#context;
    if (clock.now() < this.#pausedUntil[budget]) throw rateLimited(this.#pausedUntil[budget] - clock.now());
    const reply = await this.#http.send({
      uri: trimSlash(this.#settings.base_url ?? 'https://api.github.com') + path,
      method,
      json,
      timeoutMs: GITHUB_CALL_MS,
      headers: {
        authorization: `Bearer ${token}`,
        accept: 'application/vnd.github+json',
        'user-agent': 'sublet',
      },
    });
    // A web page's 200, from a base_url that is not the API's, must not pass for a revocation.
    if (reply.status === (method === 'DELETE' ? 204 : method === 'POST' ? 201 : 200)) return reply.body;
    const pauseMs = pauseMsOf(reply, clock.now());
    if (pauseMs === undefined) throw new GithubRefusal(reply, token);
    this.#pausedUntil[budget] = clock.now() + pauseMs;
    throw rateLimited(pauseMs);
  }
}
