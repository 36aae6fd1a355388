import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from 'jose';
import { Agent, request } from 'undici';
import { BrokerError } from '../../leases/ports/errors.ts';
import { isLoopback } from '../../util/network.ts';
import type { Clock } from '../../leases/ports/clock.ts';
import { textAt } from '../../util/json.ts';

/** Whatever tokens come in, an issuer is asked no more often than this. */
export const REFETCH_INTERVAL_MS = 5_000;
const FRESH_MS = 10 * 60_000;
/** Through an issuer's outage, its last keys stay good for this long. */
const USABLE_MS = 60 * 60_000;
const TIMEOUT_MS = 4_000;
const MAX_REPLY_BYTES = 1024 * 1024;

export interface KeySource {
  readonly issuer: string;
  /** Skips discovery. */
  readonly jwksUrl?: string | undefined;
  readonly ca?: string | undefined;
  readonly bearerToken?: (() => string) | undefined;
  /** Tells where that token is read from. */
  readonly bearerTokenName?: string | undefined;
}

/** Keys that come over plain HTTP could be anyone's. */
export function isTrustworthyUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname, username } = new URL(text);
  return !username && (protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname)));
}

class FetchFailure extends Error {}

/** An issuer's signing keys. jose's own remote set limits only fetches that succeed, and forgets keys in an outage. */
export class KeySet {
  readonly #source: KeySource;
  readonly #clock: Pick<Clock, 'now'>;
  readonly #dispatcher: Agent;
  #keys: { readonly find: JWTVerifyGetKey; readonly fetchedAt: number } | undefined;
  #pending: Promise<void> | undefined;
  #failure: string | undefined;
  #nextFetchAt = -Infinity;

  constructor(source: KeySource, clock: Pick<Clock, 'now'>) {
    this.#source = source;
    this.#clock = clock;
    this.#dispatcher = new Agent({
      connect: { ca: source.ca },
      maxResponseSize: MAX_REPLY_BYTES,
      pipelining: 0,
    });
  }

  hasSourceOf(other: KeySet): boolean {
    const describe = ({ issuer, jwksUrl, ca, bearerTokenName }: KeySource): string =>
      JSON.stringify([issuer, jwksUrl, ca, bearerTokenName]);
    return describe(this.#source) === describe(other.#source);
  }

  readonly find: JWTVerifyGetKey = async (header, token) => {
    const ageMs = this.#clock.now() - (this.#keys?.fetchedAt ?? -Infinity);
    if (ageMs > FRESH_MS && ageMs <= USABLE_MS) void this.refresh();
    for (const isRepeat of [false, true]) {
      if (isRepeat) await this.refresh();
      try {
        if (this.#keys && this.#clock.now() - this.#keys.fetchedAt <= USABLE_MS)
          return await this.#keys.find(header, token);
      } catch (error) {
        if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      }
    }
    if (this.#failure) throw new BrokerError('issuer_unavailable', this.#failure);
    throw new BrokerError(
      'unknown_signing_key',
      "The token's key is not among its issuer's. If the key is new, try again in 5 s.",
    );
  };

  /** Fetches the keys, unless that was done a moment ago. Resolves to why the last fetch failed, if it did. */
  async refresh(): Promise<string | undefined> {
    if (!this.#pending && this.#clock.now() >= this.#nextFetchAt) {
      this.#pending = this.#fetchKeys().finally(() => (this.#pending = undefined));
    }
    await this.#pending;
    return this.#failure;
  }

  async #fetchKeys(): Promise<void> {
    const { issuer, jwksUrl } = this.#source;
    try {
      const find = createLocalJWKSet((await this.#get(jwksUrl ?? (await this.#discover()))) as JSONWebKeySet);
      this.#keys = { find, fetchedAt: this.#clock.now() };
      this.#failure = undefined;
    } catch (error) {
      const { name, code } = error as { name: string; code?: unknown };
      const cause = error instanceof FetchFailure ? error.message : typeof code === 'string' ? code : name;
      this.#failure = `The keys of ${issuer} cannot be fetched (${cause}).`;
    }
    this.#nextFetchAt = this.#clock.now() + REFETCH_INTERVAL_MS;
  }

  async #discover(): Promise<string> {
    const { issuer } = this.#source;
    const metadata = await this.#get(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
    if (textAt(metadata, 'issuer') !== issuer)
      throw new FetchFailure('its discovery document names another issuer');
    const url = textAt(metadata, 'jwks_uri') ?? '';
    if (!isTrustworthyUrl(url)) throw new FetchFailure('its jwks_uri is not an https URL');
    return url;
  }

  async #get(url: string): Promise<unknown> {
    const token = this.#source.bearerToken?.();
    const { statusCode, body } = await request(url, {
      dispatcher: this.#dispatcher,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      headers: { 'user-agent': 'sublet', ...(token && { authorization: `Bearer ${token}` }) },
    });
    if (statusCode === 200) return body.json();
    await body.dump();
    throw new FetchFailure(`${url} answered ${statusCode}`);
  }
}
