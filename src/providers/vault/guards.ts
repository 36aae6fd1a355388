import {
  type GuardOperations,
  type Handle,
  type CredentialOperations,
  ProviderError,
} from '../../leases/ports/provider.ts';
import { authOf, type VaultAuthReply } from './client.ts';
import { wholeSeconds } from './keeper.ts';
import type { Session } from './session.ts';
import { guardRoleOf, guardTtlMsOf, type VaultSettings } from './settings.ts';

export const SETUP_REMEDY = 'Apply what `sublet vault-setup` prints.';

function unfitness(auth: VaultAuthReply): string | undefined {
  if (!auth.accessor) return 'batch tokens, which cannot be revoked';
  if (auth.orphan === false) return "tokens that are not orphans, and would die with the broker's login";
  if (!auth.renewable) return 'tokens that cannot be renewed';
  if (auth.policies?.includes('root')) return 'root tokens';
  return undefined;
}

/** Policies that make a token as powerful as the guard. Every token has `default`. */
export function guardPolicies(handle: Handle): string[] {
  return (handle.policies ?? '').split(',').filter((policy) => policy !== '' && policy !== 'default');
}

/** The metadata shows in Vault's audit log on every request that the guard makes. */
export async function createGuardToken(
  session: Session,
  keeper: CredentialOperations,
  settings: VaultSettings,
  meta: Readonly<Record<string, string>>,
): Promise<VaultAuthReply> {
  const role = guardRoleOf(settings);
  const body = { ttl: `${wholeSeconds(guardTtlMsOf(settings))}s`, display_name: 'sublet', meta };
  const reply = await session.call({ path: `auth/token/create/${role}`, body }).catch((error: unknown) => {
    if (!(error instanceof ProviderError) || error.failure === 'unavailable') throw error;
    throw new ProviderError(
      'refused',
      `No guard can be made from the token role "${role}". ${error.message}. ${SETUP_REMEDY}`,
    );
  });
  const auth = authOf(reply);
  const problem = unfitness(auth);
  if (problem === undefined) return auth;
  // If this fails, the token is unused, unknown to anyone, and gone within the guard's TTL.
  if (auth.accessor) await keeper.revoke({ accessor: auth.accessor }).catch(() => undefined);
  throw new ProviderError('refused', `The guard's token role "${role}" makes ${problem}. ${SETUP_REMEDY}`);
}

export function createGuardKeeper(
  session: Session,
  keeper: CredentialOperations,
  settings: VaultSettings,
): GuardOperations {
  return {
    ...keeper,
    async create(run) {
      const meta = { sublet_run_id: run.id, sublet_identity: run.caller.identity };
      const auth = await createGuardToken(session, keeper, settings, meta);
      return {
        secret: auth.client_token,
        handle: { accessor: auth.accessor, policies: auth.policies?.join(',') ?? '' },
        ttlMs: auth.lease_duration * 1000,
      };
    },
  };
}
