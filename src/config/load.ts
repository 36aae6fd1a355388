// The first of two steps in reading a configuration: every check that needs no secret. resolve.ts is the second.
import type { RunLimits } from '../leases/ports/policy.ts';
import { BUILT_IN, CATALOG } from '../providers/catalog.ts';
import type { ProviderType, RoleSettings } from '../providers/provider-type.ts';
import { type ConfigIssue, under } from '../providers/settings.ts';
import { checkPort } from './addresses.ts';
import { checkBlocks, checkRole, checkRules, type ProvidersByName } from './check-roles.ts';
import { checkSchema } from './check-schema.ts';
import { type ConfigDocument, readConfigDocument } from './document.ts';
import { checkIdentities } from './identities.ts';
import { readAllRoles } from './include.ts';
import { checkLimits, limitsOf } from './limits.ts';
import { type RoleConfig, variantsOf } from './role-settings.ts';
import { ConfigFile } from './schema.ts';
import { checkStore } from './store.ts';

export interface ProviderConfig {
  readonly name: string;
  readonly type: ProviderType;
  readonly settings: { readonly type: string };
  /** Every form that the settings of the provider's roles can take, with `ANY_CLAIM` in place of each claim. */
  readonly roles: readonly RoleSettings<unknown>[];
}

/** A configuration that has passed its checks. The secrets and files that it refers to have not been read. */
export interface Config {
  readonly document: ConfigDocument;
  /** The content of the main file, as written. */
  readonly file: ConfigFile;
  readonly limits: RunLimits;
  readonly providers: readonly ProviderConfig[];
  /** The roles of the main file and of every included file. */
  readonly roles: readonly RoleConfig[];
}

/** Reads and checks a configuration file. Throws a `ConfigError` that lists the issues. */
export function loadConfig(path: string): Config {
  return checkConfig(readConfigDocument(path));
}

/** Checks a parsed file and the files that it includes. Throws a `ConfigError` that lists the issues. */
export function checkConfig(main: ConfigDocument): Config {
  main.refuse(checkSchema(ConfigFile, main.value));
  const file = main.value as ConfigFile;
  const { entries, document } = readAllRoles(main, file);

  const providerSettings: ProvidersByName = { ...BUILT_IN, ...file.providers };
  const providers = Object.entries(providerSettings).map(([name, settings]) => ({
    name,
    settings,
    type: CATALOG[settings.type] as ProviderType,
  }));
  const roles = Object.entries(entries).flatMap(([name, entry]) => {
    const provider = providers.find((candidate) => candidate.name === entry.provider);
    // `checkRole` reports the unknown provider.
    if (!provider) return [];
    const role: RoleConfig = { name, entry, type: provider.type, providerSettings: provider.settings };
    return { ...role, ...variantsOf(role) };
  });

  document.refuse([
    ...checkTopLevel(file),
    ...checkStore(file.store),
    ...checkLimits(file.runs),
    ...checkIdentities(file.identities),
    ...under(['operators'], checkRules(file.operators ?? [], file.identities)),
    ...under(['blocks'], checkBlocks(file.blocks ?? [], file.identities)),
    ...providers.flatMap(({ name, type, settings }) =>
      under(['providers', name], type.checkSettings(settings)),
    ),
    ...Object.entries(entries).flatMap(([name, entry]) =>
      under(['roles', name], checkRole(entry, file.identities, providerSettings)),
    ),
    ...roles.flatMap(({ name, issues }) => under(['roles', name], issues)),
  ]);

  return {
    document,
    file,
    limits: limitsOf(file.runs),
    providers: providers.map((provider) => ({
      ...provider,
      roles: roles
        .filter(({ entry }) => entry.provider === provider.name)
        .flatMap(({ variants }) => variants),
    })),
    roles,
  };
}

function checkTopLevel(file: ConfigFile): ConfigIssue[] {
  const issues = [
    ...checkPort(['listen'], file.listen),
    ...checkPort(['metrics_listen'], file.metrics_listen),
  ];
  if (file.store !== 'memory' && !file.sealing_keys) {
    const message = 'is Redis, so the file needs sealing_keys. Make a key with: openssl rand -base64 32';
    issues.push({ path: ['store'], message });
  }
  if (!file.roles && !file.include) issues.push({ path: [], message: 'needs the key "roles" or "include"' });
  return issues;
}
