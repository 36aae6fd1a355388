import type { Claims } from '../leases/model/run.ts';
import { type Rule, unmetConditions } from '../policy/rules.ts';
import type { RoleSettings } from '../providers/provider-type.ts';
import { claimsOf, hasPlaceholders, type RoleConfig, settingsFor } from './role-settings.ts';

export type Verdict =
  | { readonly rule: Rule; readonly position: number; readonly settings: RoleSettings<unknown> }
  | { readonly causes: readonly string[] };

export type Judge = (caller: { readonly identity: string; readonly claims: Claims }) => Verdict;

/** The first rule that matches decides. The broker and `policy explain` both judge by this. */
export function judgeOf(role: RoleConfig): Judge {
  const fixed = hasPlaceholders(role) ? undefined : settingsFor(role, undefined, claimsOf({}));
  return ({ identity, claims }) => {
    const causes: string[] = [];
    for (const [position, rule] of role.entry.allow.entries()) {
      if (rule.identity !== identity) continue;
      const unmet = unmetConditions(rule, claims);
      causes.push(...unmet.map((condition) => `allow[${position}]: ${condition}`));
      if (unmet.length > 0) continue;
      const settings = fixed ?? settingsFor(role, rule, claimsOf(claims));
      if (!Array.isArray(settings)) return { rule, position, settings };
      return {
        causes: settings.map(
          ({ path, message }) => `allow[${position}] matches, but ${path.join('.')} ${message}`,
        ),
      };
    }
    return { causes: causes.length > 0 ? causes : [`no rule names the identity "${identity}"`] };
  };
}
