// Rules say which callers are allowed. The same form serves `allow`, `introspectors`, `operators` and blocks.
import type { Caller, CallerPattern, Claims } from '../leases/model/run.ts';
import { asText, isMapping, valueAt } from '../util/json.ts';
import type { Result } from '../util/result.ts';
import { matchesGlob } from './glob.ts';

/**
 * Matches the callers of one identity whose claims meet every condition under `claims`. A condition is a value or
 * a glob, a list of those of which one must match, or a mapping of conditions on nested claims.
 */
export interface Rule extends CallerPattern {
  /** Values for the `{{ vars.NAME }}` placeholders in the role's settings. */
  readonly vars?: Readonly<Record<string, string | number | boolean>> | undefined;
}

/** The part of a caller that rules look at. */
export type RuleSubject = Pick<Caller, 'identity' | 'claims'>;

/** The outcome of a role's `allow` for one caller. */
export type Decision<Granted> =
  /** `rule` is the position of the rule that matched. */
  | { readonly isAllowed: true; readonly rule: number; readonly granted: Granted }
  /** `causes` lists the conditions that the caller did not meet. */
  | { readonly isAllowed: false; readonly causes: readonly string[] };

const MAX_QUOTED_LENGTH = 200;

function quote(value: unknown): string {
  return JSON.stringify(value).slice(0, MAX_QUOTED_LENGTH);
}

/** A single value or a list of values, as a list of texts. */
export function alternativesOf(value: unknown): string[] {
  return [value].flat().flatMap((item) => asText(item) ?? []);
}

function unmetConditionsAt(conditions: Claims, claims: unknown, path: readonly string[]): string[] {
  return Object.entries(conditions).flatMap(([name, expected]) => {
    const actual = valueAt(claims, name);
    if (isMapping(expected)) return unmetConditionsAt(expected, actual, [...path, name]);
    // A claim that is a list, such as `groups`, matches if any of its members matches.
    const texts = alternativesOf(actual);
    if (alternativesOf(expected).some((pattern) => texts.some((text) => matchesGlob(pattern, text))))
      return [];
    const found = actual === undefined || actual === null ? 'is missing' : `is ${quote(actual)}`;
    return `the claim ${[...path, name].join(' > ')} ${found}, and must match ${quote(expected)}`;
  });
}

/** Describes each condition of the rule that the claims do not meet. A missing claim meets no condition. */
export function unmetConditions(rule: Rule, claims: Claims): string[] {
  return unmetConditionsAt(rule.claims ?? {}, claims, []);
}

export function matchesRule(rule: Rule, { identity, claims }: RuleSubject): boolean {
  return rule.identity === identity && unmetConditions(rule, claims).length === 0;
}

/**
 * Evaluates a role's `allow`. The first rule that matches decides, and a caller that matches no rule is denied.
 * `grant` fills the role's settings for the matching rule. If that fails, the caller is denied too.
 * The broker and `sublet policy explain` both use this function, so the two always agree.
 */
export function evaluate<Granted>(
  allow: readonly Rule[],
  { identity, claims }: RuleSubject,
  grant: (rule: Rule) => Result<Granted, readonly string[]>,
): Decision<Granted> {
  const causes: string[] = [];
  for (const [position, rule] of allow.entries()) {
    if (rule.identity !== identity) continue;
    const unmet = unmetConditions(rule, claims);
    causes.push(...unmet.map((condition) => `allow[${position}]: ${condition}`));
    if (unmet.length > 0) continue;
    const granted = grant(rule);
    if (granted.ok) return { isAllowed: true, rule: position, granted: granted.value };
    return {
      isAllowed: false,
      causes: granted.error.map((cause) => `allow[${position}] matches, but ${cause}`),
    };
  }
  return {
    isAllowed: false,
    causes: causes.length > 0 ? causes : [`no rule names the identity "${identity}"`],
  };
}
