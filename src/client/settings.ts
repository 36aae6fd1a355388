import { readFileSync } from 'node:fs';
import { parseDurationSeconds } from '../util/duration.ts';
import { SubletError } from './errors.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** How to reach a broker. What is left out comes from the environment. */
export interface ConnectOptions {
  /** Default: `SUBLET_ADDR`, or `http://127.0.0.1:8420`. */
  address?: string | undefined;
  /** A file of PEM certificates to trust in place of the system's. Default: `SUBLET_CACERT`. */
  caCertFile?: string | undefined;
  /** How long a call keeps trying through an outage. Default: `SUBLET_RETRY_TIMEOUT`, or 60. */
  retryTimeoutSeconds?: number | undefined;
  /** Where the `SUBLET_` variables are read. Default: `process.env`. */
  env?: Environment | undefined;
}

export interface Settings {
  /** Without a final slash. */
  readonly address: string;
  readonly ca: string | undefined;
  readonly retryTimeoutMs: number;
  /** The same, until a broker has answered once. Until then a mistyped address is likelier than an outage. */
  readonly firstContactMs: number;
}

export function invalidSettings(message: string): SubletError {
  return new SubletError('invalid_settings', message);
}

export function readSettingsFile(path: string, purpose: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw invalidSettings(`Cannot read the ${purpose} ${path} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

export const ADDRESS_FORM = 'a URL such as https://sublet.example.com:8420';

/** The address without a final slash, or undefined if it is none. */
export function parseAddress(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isPlain =
    url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search && !url.hash;
  return isPlain ? url.href.replace(/\/+$/, '') : undefined;
}

function addressOf(text: string): string {
  const address = parseAddress(text);
  if (address !== undefined) return address;
  throw invalidSettings(`The broker's address (SUBLET_ADDR) must be ${ADDRESS_FORM}.`);
}

function caOf(path: string): string {
  const pem = readSettingsFile(path, 'CA certificate file');
  if (pem.includes('-----BEGIN CERTIFICATE-----')) return pem;
  throw invalidSettings(`The CA certificate file ${path} holds no PEM certificate.`);
}

export function resolveSettings(options: ConnectOptions): Settings {
  const env = options.env ?? process.env;
  const caCertFile = options.caCertFile ?? env.SUBLET_CACERT;
  const retrySeconds = options.retryTimeoutSeconds ?? parseDurationSeconds(env.SUBLET_RETRY_TIMEOUT || '60s');
  if (retrySeconds === undefined || !(retrySeconds >= 0)) {
    throw invalidSettings('The retry timeout (SUBLET_RETRY_TIMEOUT) must be a duration such as 30s or 5m.');
  }
  return {
    address: addressOf(options.address ?? (env.SUBLET_ADDR || 'http://127.0.0.1:8420')),
    ca: caCertFile ? caOf(caCertFile) : undefined,
    retryTimeoutMs: retrySeconds * 1000,
    firstContactMs:
      options.retryTimeoutSeconds !== undefined || env.SUBLET_RETRY_TIMEOUT ? retrySeconds * 1000 : 10_000,
  };
}
