import { compileRules } from '../policy/rules.ts';
import type { Policy, Role } from '../leases/ports/policy.ts';
import type { CredentialSource } from '../leases/ports/provider.ts';
import type { RunningProvider } from '../providers/provider-type.ts';
import { quotasOf } from './identities.ts';
import type { Config } from './load.ts';
import { ANY_CALLER, hasPlaceholders, type RoleConfig, settingsFor } from './role-settings.ts';
import type { Providers } from '../daemon/providers.ts';
import { judgeOf, type Verdict } from './verdict.ts';

type Grant = Exclude<Verdict, { causes: unknown }>;

/** A mount is named as it is with the claims left open, so that callers cannot make lanes without end. */
function sourceFor(
  role: RoleConfig,
  provider: RunningProvider<unknown>,
  { rule, settings }: Grant,
): CredentialSource {
  const source = provider.source(settings);
  const general = settingsFor(role, rule, ANY_CALLER);
  return Array.isArray(general) ? source : { ...source, mount: provider.source(general).mount };
}

function roleOf(role: RoleConfig, providers: Providers): Role {
  const { name, entry } = role;
  const provider = providers.get(entry.provider);
  if (!provider) throw new RangeError(`The provider of ${name} was not loaded`);
  const judge = judgeOf(role);
  let fixed: CredentialSource | undefined;
  const isFixed = !hasPlaceholders(role);
  return {
    name,
    description: entry.description ?? null,
    provider: entry.provider,
    env: entry.env ?? {},
    files: entry.files ?? {},
    params: Object.keys(entry.params ?? {}),
    publicFields: entry.public_fields ?? [],
    maxLeases: entry.max_leases ?? null,
    allowsIntrospection: compileRules(entry.introspectors ?? []),
    admit(caller) {
      const verdict = judge(caller);
      if ('causes' in verdict) return verdict;
      const source = isFixed
        ? (fixed ??= provider.source(verdict.settings))
        : sourceFor(role, provider, verdict);
      return { source, rule: verdict.position };
    },
  };
}

export function policyOf(config: Config, providers: Providers): Policy {
  return {
    providers,
    matches: (pattern, caller) => compileRules([pattern])(caller),
    limits: config.limits,
    roles: new Map(config.roles.map((role) => [role.name, roleOf(role, providers)])),
    quotas: new Map(
      Object.entries(config.file.identities).map(([name, identity]) => [name, quotasOf(identity)]),
    ),
  };
}
