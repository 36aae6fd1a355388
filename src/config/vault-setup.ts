import { guardRoleOf, type VaultRole, type VaultSettings } from '../providers/vault/settings.ts';
import { renderSetup, type SetupFormat, type SetupTarget } from '../providers/vault/setup.ts';
import { ConfigError } from './document.ts';
import type { Config } from './load.ts';

function sharesGuardRole(left: VaultSettings, right: VaultSettings): boolean {
  return (
    left.address === right.address &&
    left.namespace === right.namespace &&
    guardRoleOf(left) === guardRoleOf(right)
  );
}

/** The output is applied to one Vault, so it covers one provider. */
export function vaultSetup(config: Config, format: SetupFormat, providerName: string | undefined): string {
  const vaults = config.providers
    .filter(({ settings }) => settings.type === 'vault')
    .map(({ name, settings, roles }): SetupTarget => ({
      name,
      settings: settings as VaultSettings,
      roles: roles as VaultRole[],
      maxRunMs: config.limits.maxDurationMs,
    }));
  const [chosen, ...others] = vaults.filter(({ name }) => name === (providerName ?? name));
  if (!chosen || others.some(({ settings }) => !sharesGuardRole(settings, chosen.settings))) {
    const names = vaults.map(({ name }) => name).join(', ');
    const remedy = names
      ? `Choose one of its Vault providers with --provider: ${names}`
      : 'It has no provider of type vault';
    throw new ConfigError(`${config.document.file}: ${remedy}`);
  }
  // Providers that share a guard role share its policy, and one must not overwrite the other's paths.
  const roles = vaults
    .filter(({ settings }) => sharesGuardRole(settings, chosen.settings))
    .flatMap((vault) => vault.roles);
  return renderSetup({ ...chosen, roles }, format);
}
