// A role's `with` as it stands for one rule and one caller.
import type { Rule } from '../policy/rules.ts';
import { fillPlaceholders, type Lookup, lookupIn, TemplateError } from '../policy/templates.ts';
import type { ProviderType, RoleSettings } from '../providers/provider-type.ts';
import { ANY_CLAIM, type ConfigIssue, under } from '../providers/settings.ts';
import { explain } from './explain.ts';
import type { RoleEntry } from './schema.ts';

export interface RoleConfig {
  readonly name: string;
  readonly entry: RoleEntry;
  readonly type: ProviderType;
  readonly providerSettings: unknown;
}

/** Stands in for a caller where there is none yet: when the file is checked, and when policies are printed. */
export const ANY_CALLER: Lookup = () => ANY_CLAIM;

export function claimsOf(claims: unknown): Lookup {
  return lookupIn({ claims });
}

function filled({ entry, type }: RoleConfig, rule: Rule | undefined, claims: Lookup): unknown {
  const onlyClaims: Lookup = (scope, path) => (scope === 'claims' ? claims(scope, path) : undefined);
  // A var is filled when it is used, so that a claim which only an unused one needs may be missing.
  const vars: Lookup = (scope, path) => {
    const text = rule ? lookupIn({ vars: rule.vars })(scope, path) : ANY_CLAIM;
    return text && (fillPlaceholders(text, onlyClaims) as string);
  };
  return fillPlaceholders(
    entry.with ?? {},
    (scope, path) => (scope === 'claims' ? claims : vars)(scope, path),
    {
      segmented: type.segmentedFields,
      patterns: type.patternFields,
    },
  );
}

/** The settings, or what is wrong with them. They pass the provider's own checks after filling, whatever a claim holds. */
export function settingsFor(
  role: RoleConfig,
  rule: Rule | undefined,
  claims: Lookup,
): RoleSettings<unknown> | ConfigIssue[] {
  let settings: RoleSettings<unknown>;
  try {
    settings = { name: role.name, with: filled(role, rule, claims), params: role.entry.params ?? {} };
  } catch (error) {
    if (error instanceof TemplateError)
      return under(['with'], [{ path: error.place, message: error.message }]);
    throw error;
  }
  const misshapen = explain(role.type.roleSettings, settings.with, ['with']);
  const faults = misshapen.length > 0 ? misshapen : role.type.checkRole(settings, role.providerSettings);
  return faults.length > 0 ? faults : settings;
}

export function hasPlaceholders({ entry }: RoleConfig): boolean {
  return JSON.stringify(entry.with ?? {}).includes('{{');
}

/** Every form that the settings can take, with claims left open, and every fault in any of them. */
export function variantsOf(role: RoleConfig): { variants: RoleSettings<unknown>[]; faults: ConfigIssue[] } {
  const rules = hasPlaceholders(role) && role.entry.allow.length > 0 ? role.entry.allow : [undefined];
  const variants = new Map<string, RoleSettings<unknown>>();
  for (const [position, rule] of rules.entries()) {
    const settings = settingsFor(role, rule, ANY_CALLER);
    if (!Array.isArray(settings)) variants.set(JSON.stringify(settings.with), settings);
    else
      return {
        variants: [],
        faults: settings.map(({ path, message }) => ({
          path,
          message: rule ? `${message} (for allow[${position}])` : message,
        })),
      };
  }
  return { variants: [...variants.values()], faults: [] };
}
