import { randomBytes } from 'node:crypto';
import { parseConfigDocument } from './document.ts';
import { checkConfig } from './load.ts';
import { resolveConfig, type ResolvedConfig } from './resolve.ts';

export const DEV_ROLE = 'demo';

/**
 * The configuration of `sublet dev`, which needs no Redis and no Vault.
 * Its one identity may do everything, and gets a new token at each start.
 */
export function devConfig(port: number): { config: ResolvedConfig; token: string } {
  const token = `dev-${randomBytes(16).toString('hex')}`;
  const devOnly = [{ identity: 'dev' }];
  const file = {
    listen: `127.0.0.1:${port}`,
    store: 'memory',
    audit: 'stderr',
    identities: { dev: { type: 'static', token: { env: 'TOKEN' } } },
    operators: devOnly,
    roles: {
      [DEV_ROLE]: {
        provider: 'token',
        with: { scopes: ['read', 'write'], audience: 'demo', ttl: '30s' },
        env: { DEMO_TOKEN: 'token' },
        allow: devOnly,
        introspectors: devOnly,
      },
    },
  };
  const config = checkConfig(parseConfigDocument('sublet dev', JSON.stringify(file)));
  return { config: resolveConfig(config, { TOKEN: token }), token };
}
