import type { Params, CredentialSource } from '../../leases/ports/provider.ts';
import { newToken } from '../../leases/model/ids.ts';
import { invalidParam, refuseUnknownParams } from '../params.ts';
import type { ProviderContext, RunningProvider } from '../provider-type.ts';
import { durationMs } from '../../util/duration.ts';
import type { TokenWith } from './type.ts';

const DEFAULT_TTL = '5m';

/** Takes a list, or text with spaces as in OAuth, which is all that a map of strings can carry. */
function narrowScopes(granted: readonly string[], params: Params): readonly string[] {
  refuseUnknownParams(params, ['scopes']);
  const { scopes } = params;
  if (scopes === undefined) return granted;
  const asked = typeof scopes === 'object' ? scopes : String(scopes).split(' ').filter(Boolean);
  if (asked.some((scope) => !granted.includes(scope))) {
    throw invalidParam(
      'scopes',
      `may only narrow the role's scopes, which are: ${granted.join(' ') || 'none'}`,
    );
  }
  return granted.filter((scope) => asked.includes(scope));
}

function sourceOf(settings: TokenWith, context: ProviderContext): CredentialSource {
  const granted = settings.scopes ?? [];
  const audience = [settings.audience ?? []].flat();
  const ttlMs = durationMs(settings.ttl ?? DEFAULT_TTL);
  return {
    mount: 'tokens',
    mintTimeoutMs: 0,
    acceptParams: (params) => ({ scopes: narrowScopes(granted, params) }),
    async mint({ leaseId, params }) {
      const scopes = narrowScopes(granted, params);
      const token = newToken('lease', leaseId, context.entropy);
      return {
        data: { token, scope: scopes.join(' ') },
        handle: {},
        expiry: { ttlMs },
        renewable: true,
        revocable: true,
        guarded: false,
        tokenFacts: { tokenHash: context.sealer.digest(token), scopes, audience },
      };
    },
  };
}

/** A token works only while its lease is active, so the lease's record is all the state that there is. */
export function createTokenProvider(context: ProviderContext): RunningProvider<TokenWith> {
  return {
    source: (role) => sourceOf(role.with, context),
    renew: async ({ ttlMs, expiresAt }) =>
      context.clock.now() < expiresAt ? { outcome: 'renewed', ttlMs } : { outcome: 'gone' },
    revoke: async () => undefined,
    check: async () => [],
  };
}
