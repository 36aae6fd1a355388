import { trimSlash } from '../settings.ts';
import { brokerRules, guardMaxTtlMs, guardRules, type PathRule } from './access.ts';
import { guardRoleOf, type VaultRole, type VaultSettings } from './settings.ts';

export type SetupFormat = 'shell' | 'terraform';

/** One Vault, with every role that mints under one guard role there. */
export interface SetupTarget {
  readonly name: string;
  readonly settings: VaultSettings;
  readonly roles: readonly VaultRole[];
  readonly maxRunMs: number;
}

interface Setup {
  readonly heading: string;
  readonly namespace: string | undefined;
  readonly guardRole: string;
  /** By name. */
  readonly policies: readonly (readonly [string, string])[];
  readonly tokenRole: Readonly<Record<string, string | number | boolean>>;
}

// Every name and path below has passed an allow-list that holds no quote, space, `$` or `%`.
function policyText(rules: readonly PathRule[]): string {
  const list = (values: readonly string[]): string => `[${values.map((value) => `"${value}"`).join(', ')}]`;
  const blocks = rules.map(({ path, capabilities, parameters }) => {
    const lines = [`capabilities = ${list(capabilities)}`];
    if (parameters) {
      const allowed = Object.entries(parameters).map(([name, values]) => `  "${name}" = ${list(values)}`);
      lines.push('allowed_parameters = {', ...allowed, '}');
    }
    return [`path "${path}" {`, ...lines.map((line) => `  ${line}`), '}'].join('\n');
  });
  return blocks.join('\n') || '# No role uses this provider yet.';
}

function setupOf({ name, settings, roles, maxRunMs }: SetupTarget): Setup {
  const guardRole = guardRoleOf(settings);
  const brokerPolicy = `${guardRole.replace(/-run$/, '')}-broker`;
  return {
    heading:
      `# For the provider "${name}" at ${settings.address}.\n` +
      `# Give the broker's own login the policy "${brokerPolicy}", beside Vault's default policy.`,
    namespace: settings.namespace && trimSlash(settings.namespace),
    guardRole,
    policies: [
      [brokerPolicy, policyText(brokerRules(settings, roles))],
      [guardRole, policyText(guardRules(roles))],
    ],
    tokenRole: {
      orphan: true,
      renewable: true,
      token_type: 'service',
      token_no_default_policy: true,
      token_explicit_max_ttl: Math.ceil(guardMaxTtlMs(settings, maxRunMs) / 1000),
    },
  };
}

function asShell({ heading, namespace, guardRole, policies, tokenRole }: Setup): string {
  const scope = namespace ? ` -namespace=${namespace}` : '';
  const fields = Object.entries({ allowed_policies: guardRole, ...tokenRole }).map(
    ([key, value]) => `${key}=${value}`,
  );
  return [
    heading,
    ...policies.map(([name, text]) => `vault policy write${scope} ${name} - <<'POLICY'\n${text}\nPOLICY`),
    [`vault write${scope} auth/token/roles/${guardRole}`, ...fields].join(' \\\n  '),
  ].join('\n\n');
}

function asTerraform({ heading, namespace, guardRole, policies, tokenRole }: Setup): string {
  const label = (name: string): string => name.replace(/^(?=\d)|[^A-Za-z0-9_]/g, '_');
  const resource = (type: string, name: string, fields: Record<string, string>): string => {
    const entries = Object.entries({ ...(namespace && { namespace: `"${namespace}"` }), ...fields });
    const width = Math.max(...entries.map(([key]) => key.length));
    const lines = entries.map(([key, value]) => `  ${key.padEnd(width)} = ${value}`);
    return [`resource "${type}" "${label(name)}" {`, ...lines, '}'].join('\n');
  };
  return [
    heading,
    ...policies.map(([name, text]) =>
      resource('vault_policy', name, {
        name: `"${name}"`,
        policy: `<<-POLICY\n${text.replace(/^/gm, '    ')}\n  POLICY`,
      }),
    ),
    resource('vault_token_auth_backend_role', guardRole, {
      role_name: `"${guardRole}"`,
      allowed_policies: `[vault_policy.${label(guardRole)}.name]`,
      ...Object.fromEntries(Object.entries(tokenRole).map(([key, value]) => [key, JSON.stringify(value)])),
    }),
  ].join('\n\n');
}

/** The two policies and the token role that the target needs. Applying it again is harmless. */
export function renderSetup(target: SetupTarget, format: SetupFormat): string {
  const setup = setupOf(target);
  return format === 'shell' ? `#!/bin/sh\nset -e\n\n${asShell(setup)}\n` : `${asTerraform(setup)}\n`;
}
