import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { Claims } from '../../leases/model/run.ts';

/** Names a job, or a group of jobs that finishes as one. A token and an event must give the same parts. */
export type JobId = readonly string[];

export interface JobDescription {
  /** Whose quota it counts against: the repository, or the nearest thing to one. */
  readonly account: string | undefined;
  readonly name: string;
  readonly url: string | undefined;
  /** It has finished once any of these has. */
  readonly ids: readonly JobId[];
}

export interface Delivery {
  header(name: string): string | undefined;
  /** Exactly as it came. */
  readonly body: Buffer;
}

/** What Sublet knows about one CI system. */
export interface Preset {
  readonly defaultIssuer?: string;
  /** Issuers from which every customer of the vendor gets tokens. */
  readonly sharedIssuers: readonly string[];
  /** The claims that can pin an owner, each with the form that a rule's value must have to do so. */
  readonly pins: Readonly<Record<string, RegExp>>;
  describe(claims: Claims, issuer: string): JobDescription;
  /** An event only ever says that something has finished, so a replay is harmless and no age is checked. */
  readonly webhook?: {
    isAuthentic(delivery: Delivery, secret: string): boolean;
    finished(event: unknown, delivery: Delivery): JobId[];
  };
}

export const EXACT = /^[^*]+$/;
export const EXACT_OWNER = /^[^*/]+(\/|$)/;

/** A list of that one id, or an empty list if a part is missing. */
export function jobId(...parts: readonly (string | undefined)[]): JobId[] {
  return parts.every((part): part is string => Boolean(part)) ? [parts] : [];
}

/** Undefined if a part is missing. Claims stay text, whatever they hold. */
export function linkTo(origin: string, ...parts: readonly (string | undefined)[]): string | undefined {
  if (!parts.every(Boolean)) return undefined;
  return [
    origin.replace(/\/$/, ''),
    ...parts
      .join('/')
      .split('/')
      .map((part) => encodeURIComponent(part.toWellFormed())),
  ].join('/');
}

export function words(...parts: readonly (string | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

export function hmac(
  algorithm: string,
  key: string | Buffer,
  ...parts: readonly (string | Buffer)[]
): Buffer {
  return parts.reduce((mac, part) => mac.update(part), createHmac(algorithm, key)).digest();
}

/** In constant time. Hashing first evens out the lengths. */
export function isEqual(given: string | undefined, expected: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return given !== undefined && timingSafeEqual(hash(given), hash(expected));
}
