import type { Caller, Claims } from '../leases/model/run.ts';
import { asText, isMapping, valueAt } from '../util/json.ts';
import { matchesGlob } from './glob.ts';

/** One entry of `allow`, `introspectors` or `operators`. */
export interface Rule {
  readonly identity: string;
  /** Each is a value or glob, a list of them of which one must match, or a mapping for nested claims. */
  readonly claims?: Claims | undefined;
  readonly vars?: Readonly<Record<string, string | number | boolean>> | undefined;
}

export type Matcher = (caller: Pick<Caller, 'identity' | 'claims'>) => boolean;

const MAX_SHOWN_LENGTH = 200;

function shown(value: unknown): string {
  return JSON.stringify(value).slice(0, MAX_SHOWN_LENGTH);
}

/** The values or globs that a rule allows for one claim. */
export function alternativesOf(expected: unknown): string[] {
  return [expected].flat().flatMap((value) => asText(value) ?? []);
}

function unmetIn(conditions: Claims, claims: unknown, path: readonly string[]): string[] {
  return Object.entries(conditions).flatMap(([name, expected]) => {
    const actual = valueAt(claims, name);
    if (isMapping(expected)) return unmetIn(expected, actual, [...path, name]);
    // A claim that is a list, such as `groups`, matches if one of its members does.
    const texts = alternativesOf(actual);
    if (alternativesOf(expected).some((pattern) => texts.some((text) => matchesGlob(pattern, text))))
      return [];
    const found = actual === undefined || actual === null ? 'is missing' : `is ${shown(actual)}`;
    return `the claim ${[...path, name].join(' > ')} ${found}, and must match ${shown(expected)}`;
  });
}

/** Which of a rule's conditions the claims do not meet. A missing claim meets none. */
export function unmetConditions(rule: Rule, claims: Claims): string[] {
  return unmetIn(rule.claims ?? {}, claims, []);
}

/** A caller passes if any rule matches. No match means no. */
export function compileRules(rules: readonly Rule[]): Matcher {
  return ({ identity, claims }) =>
    rules.some((rule) => rule.identity === identity && unmetConditions(rule, claims).length === 0);
}
