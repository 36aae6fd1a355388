import type { ConfigIssue, ConfigPath } from '../providers/settings.ts';
import type { Endpoint } from '../store/redis/settings.ts';

export const DEFAULT_LISTEN = '127.0.0.1:8420';

/** An IPv6 address in brackets, an IPv4 address or a host name. */
export const HOST_PATTERN = '(\\[[0-9A-Fa-f:.]+\\]|[A-Za-z0-9_.-]+)';

const MAX_PORT = 65_535;

/** Removes the brackets around an IPv6 address, as in `[::1]`. */
export function unbracket(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

/** Parses a `HOST:PORT` that the schema has accepted. An empty host means every IPv4 interface. */
export function parseEndpoint(text: string): Endpoint {
  const colon = text.lastIndexOf(':');
  return { host: unbracket(text.slice(0, colon)) || '0.0.0.0', port: Number(text.slice(colon + 1)) };
}

/** Checks the port of a `HOST:PORT`, where the schema allows any five digits. */
export function checkPort(path: ConfigPath, endpoint: string | undefined): ConfigIssue[] {
  if (endpoint === undefined || parseEndpoint(endpoint).port <= MAX_PORT) return [];
  return [{ path, message: `must have a port of at most ${MAX_PORT}` }];
}
