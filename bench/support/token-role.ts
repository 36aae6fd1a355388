import { applyVaultSetup, vaultProvider, vaultRole } from '../../test/support/stack.ts';
import { baseConfig } from '../../test/support/sublet.ts';
import type { Vault } from '../../test/support/vault.ts';

export const MINT_PATH = 'auth/token/create/job';

/** A Vault token role, and a broker's configuration that leases it as `job`. */
export async function setUpTokenRole(
  vault: Vault,
  store: string,
  { provider = {}, roles = {} }: { provider?: object; roles?: object } = {},
): Promise<{ config: any; env: { VAULT_TOKEN: string } }> {
  await vault.write('auth/token/roles/job', { allowed_policies: ['job'] });
  const config = baseConfig({
    store,
    runs: { max_leases_per_run: 1_000 },
    providers: { vault: vaultProvider(vault, provider) },
    roles: { job: vaultRole(MINT_PATH, { with: { body: { ttl: '1h' } } }), ...roles },
  });
  return { config, env: { VAULT_TOKEN: await applyVaultSetup(vault, config) } };
}
