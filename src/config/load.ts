import type { Rule } from '../policy/rules.ts';
import type { RunLimits } from '../leases/ports/policy.ts';
import { BUILT_IN, CATALOG } from '../providers/catalog.ts';
import { checkParamRules } from '../providers/params.ts';
import type { ProviderType, RoleSettings } from '../providers/provider-type.ts';
import { type ConfigPath, type ConfigIssue, under } from '../providers/settings.ts';
import { DEFAULT_LISTEN, parseEndpoint } from './addresses.ts';
import { type ConfigDocument, readConfigDocument } from './document.ts';
import { explain } from './explain.ts';
import { checkIdentities, checkRuleFor } from './identities.ts';
import { gatherRoles } from './include.ts';
import { checkLimits, limitsOf } from './limits.ts';
import { nearest } from '../util/nearest.ts';
import { type RoleConfig, variantsOf } from './role-settings.ts';
import { ConfigFile, type RoleEntry } from './schema.ts';
import { checkStore } from './store.ts';

export interface ProviderConfig {
  readonly name: string;
  readonly type: ProviderType;
  readonly settings: { readonly type: string };
  /** Every form that its roles' settings can take. A claim stands in them as `ANY_CLAIM`. */
  readonly roles: readonly RoleSettings<unknown>[];
}

/** A configuration that is sound in itself. What it points to, such as secrets, has not been read. */
export interface Config {
  readonly document: ConfigDocument;
  readonly file: ConfigFile;
  readonly limits: RunLimits;
  readonly providers: readonly ProviderConfig[];
  /** The included ones too. */
  readonly roles: readonly RoleConfig[];
}

type Declared = ReadonlyMap<string, Omit<ProviderConfig, 'roles'>>;

function unknownName(
  path: ConfigPath,
  name: string,
  section: string,
  known: readonly string[],
): ConfigIssue[] {
  const suggestion = known.length > 0 ? `. The nearest is "${nearest(name, known)}"` : '';
  return [{ path, message: `names "${name}", which is not under ${section}${suggestion}` }];
}

function checkRules(
  path: ConfigPath,
  rules: readonly Rule[] | undefined,
  { identities }: ConfigFile,
): ConfigIssue[] {
  return (rules ?? []).flatMap((rule, at) => {
    const identity = Object.hasOwn(identities, rule.identity) ? identities[rule.identity] : undefined;
    const faults = identity
      ? checkRuleFor(identity, rule)
      : unknownName(['identity'], rule.identity, 'identities', Object.keys(identities));
    return under([...path, at], faults);
  });
}

function checkVariables({ env = {}, files = {} }: RoleEntry): ConfigIssue[] {
  const reserved = Object.entries({ env, files }).flatMap(([key, mapping]) =>
    Object.keys(mapping)
      .filter((name) => name.startsWith('SUBLET_'))
      .map((name) => ({
        path: [key, name],
        message: "must not begin with SUBLET_, which Sublet's own variables do",
      })),
  );
  const twice = Object.keys(files).filter((name) => Object.hasOwn(env, name));
  return [...reserved, ...twice.map((name) => ({ path: ['files', name], message: 'is also under env' }))];
}

/** The names under which the providers return what is secret. */
const SECRET_FIELD = /password|secret(?!_?(id_accessor|name))|token$|private_key$|^kubeconfig$/i;

function checkPublicFields({ public_fields: fields = [] }: RoleEntry): ConfigIssue[] {
  const message = 'names a secret, which would be stored and logged in the clear';
  return fields.flatMap((field, at) =>
    SECRET_FIELD.test(field) ? { path: ['public_fields', at], message } : [],
  );
}

function checkRole(role: RoleEntry, file: ConfigFile, providers: Declared): ConfigIssue[] {
  const provider = providers.get(role.provider);
  const faults = [
    ...(provider ? [] : unknownName(['provider'], role.provider, 'providers', [...providers.keys()])),
    ...checkRules(['allow'], role.allow, file),
    ...checkRules(['introspectors'], role.introspectors, file),
    ...under(['params'], checkParamRules(role.params ?? {})),
    ...checkVariables(role),
    ...checkPublicFields(role),
  ];
  if (role.introspectors && provider && provider.settings.type !== 'token') {
    faults.push({ path: ['introspectors'], message: 'applies only to roles of the token provider' });
  }
  return faults;
}

function checkServer(file: ConfigFile): ConfigIssue[] {
  const faults: ConfigIssue[] = [];
  for (const key of ['listen', 'metrics_listen'] as const) {
    if (parseEndpoint(file[key] ?? DEFAULT_LISTEN).port > 65_535)
      faults.push({ path: [key], message: 'must have a port of at most 65535' });
  }
  if (file.store !== 'memory' && !file.sealing_keys) {
    faults.push({
      path: ['store'],
      message: 'needs sealing_keys beside it. Make a key with: openssl rand -base64 32',
    });
  }
  if (!file.roles && !file.include) faults.push({ path: [], message: 'needs the key "roles" or "include"' });
  return faults;
}

/** Throws a `ConfigError` that lists what is wrong. */
export function checkConfig(main: ConfigDocument): Config {
  main.refuse(explain(ConfigFile, main.value));
  const file = main.value as ConfigFile;
  const { entries, document } = gatherRoles(main, file);
  const declared: Declared = new Map(
    Object.entries({ ...BUILT_IN, ...file.providers }).map(([name, settings]) => [
      name,
      { name, settings, type: CATALOG[settings.type] as ProviderType },
    ]),
  );
  const roles = Object.entries(entries).flatMap(([name, entry]) => {
    const provider = declared.get(entry.provider);
    const role = provider && { name, entry, type: provider.type, providerSettings: provider.settings };
    return role ? { ...role, ...variantsOf(role) } : [];
  });
  document.refuse([
    ...checkServer(file),
    ...checkStore(file.store),
    ...checkLimits(file.runs),
    ...checkIdentities(file.identities),
    ...checkRules(['operators'], file.operators, file),
    ...[...declared.values()].flatMap(({ name, type, settings }) =>
      under(['providers', name], type.checkSettings(settings)),
    ),
    ...Object.entries(entries).flatMap(([name, entry]) =>
      under(['roles', name], checkRole(entry, file, declared)),
    ),
    ...roles.flatMap(({ name, faults }) => under(['roles', name], faults)),
  ]);
  const providers = [...declared.values()].map((provider) => ({
    ...provider,
    roles: roles.flatMap(({ entry, variants }) => (entry.provider === provider.name ? variants : [])),
  }));
  return { document, file, providers, roles, limits: limitsOf(file.runs) };
}

export function loadConfig(path: string): Config {
  return checkConfig(readConfigDocument(path));
}
