import type { Endpoint } from '../store/redis/settings.ts';

export const DEFAULT_LISTEN = '127.0.0.1:8420';

export function unbracket(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

/** For `HOST:PORT` that the schema has accepted. No host means every IPv4 interface. */
export function parseEndpoint(text: string): Endpoint {
  const colon = text.lastIndexOf(':');
  return { host: unbracket(text.slice(0, colon)) || '0.0.0.0', port: Number(text.slice(colon + 1)) };
}
