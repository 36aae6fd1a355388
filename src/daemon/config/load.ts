import type { Rule } from '../../identity/rules.ts';
import type { RunLimits } from '../../leases/ports/policy.ts';
import { BUILT_IN, CATALOG } from '../../providers/catalog.ts';
import { checkParamRules } from '../../providers/params.ts';
import type { ProviderType, RoleSettings } from '../../providers/provider-type.ts';
import { type ConfigPath, type Fault, under } from '../../providers/settings.ts';
import { DEFAULT_LISTEN, parseEndpoint } from './addresses.ts';
import { type ConfigDocument, readConfigDocument } from './document.ts';
import { explain } from './explain.ts';
import { checkLimits, limitsOf } from './limits.ts';
import { nearest } from './nearest.ts';
import { ConfigFile } from './schema.ts';
import { checkStore } from './store.ts';

export interface ProviderConfig {
  readonly name: string;
  readonly type: ProviderType;
  readonly settings: { readonly type: string };
  readonly roles: readonly RoleSettings<unknown>[];
}

/** A configuration that is sound in itself. What it points to, such as secrets, has not been read. */
export interface Config {
  readonly document: ConfigDocument;
  readonly file: ConfigFile;
  readonly limits: RunLimits;
  readonly providers: readonly ProviderConfig[];
}

function providersOf(file: ConfigFile): ProviderConfig[] {
  return Object.entries({ ...BUILT_IN, ...file.providers }).map(([name, settings]) => ({
    name,
    settings,
    type: CATALOG[settings.type] as ProviderType,
    roles: Object.entries(file.roles)
      .filter(([, role]) => role.provider === name)
      .map(([roleName, role]) => ({ name: roleName, with: role.with ?? {}, params: role.params ?? {} })),
  }));
}

function checkReference(path: ConfigPath, name: string, section: string, known: readonly string[]): Fault[] {
  if (known.includes(name)) return [];
  const suggestion = known.length > 0 ? `. The nearest is "${nearest(name, known)}"` : '';
  return [{ path, message: `names "${name}", which is not under ${section}${suggestion}` }];
}

function checkRules(path: ConfigPath, rules: readonly Rule[] | undefined, file: ConfigFile): Fault[] {
  const identities = Object.keys(file.identities);
  return (rules ?? []).flatMap((rule, at) =>
    checkReference([...path, at, 'identity'], rule.identity, 'identities', identities),
  );
}

function checkRole(
  role: ConfigFile['roles'][string],
  file: ConfigFile,
  providers: readonly ProviderConfig[],
): Fault[] {
  const provider = providers.find(({ name }) => name === role.provider);
  const faults = [
    ...checkReference(
      ['provider'],
      role.provider,
      'providers',
      providers.map(({ name }) => name),
    ),
    ...checkRules(['allow'], role.allow, file),
    ...checkRules(['introspectors'], role.introspectors, file),
    ...under(['params'], checkParamRules(role.params ?? {})),
  ];
  if (role.introspectors && provider && provider.settings.type !== 'token') {
    faults.push({ path: ['introspectors'], message: 'applies only to roles of the token provider' });
  }
  for (const variable of Object.keys(role.env ?? {}).filter((name) => name.startsWith('SUBLET_'))) {
    faults.push({
      path: ['env', variable],
      message: "must not begin with SUBLET_, which Sublet's own variables do",
    });
  }
  return faults;
}

function checkProvider({ name, type, settings, roles }: ProviderConfig): Fault[] {
  const roleFaults = roles.flatMap((role) => {
    const misshapen = explain(type.roleSettings, role.with, ['with']);
    return under(['roles', role.name], misshapen.length > 0 ? misshapen : type.checkRole(role, settings));
  });
  return [...under(['providers', name], type.checkSettings(settings)), ...roleFaults];
}

function checkServer(file: ConfigFile): Fault[] {
  const faults: Fault[] = [];
  if (parseEndpoint(file.listen ?? DEFAULT_LISTEN).port > 65_535) {
    faults.push({ path: ['listen'], message: 'must have a port of at most 65535' });
  }
  if (file.store !== 'memory' && !file.sealing_keys) {
    faults.push({
      path: ['store'],
      message: 'needs sealing_keys beside it. Make a key with: openssl rand -base64 32',
    });
  }
  return faults;
}

/** Throws a `ConfigError` that lists what is wrong. */
export function checkConfig(document: ConfigDocument): Config {
  document.refuse(explain(ConfigFile, document.value));
  const file = document.value as ConfigFile;
  const providers = providersOf(file);
  document.refuse([
    ...checkServer(file),
    ...checkStore(file.store),
    ...checkLimits(file.runs),
    ...checkRules(['operators'], file.operators, file),
    ...Object.entries(file.roles).flatMap(([name, role]) =>
      under(['roles', name], checkRole(role, file, providers)),
    ),
    ...providers.flatMap(checkProvider),
  ]);
  return { document, file, providers, limits: limitsOf(file.runs) };
}

export function loadConfig(path: string): Config {
  return checkConfig(readConfigDocument(path));
}
