import { type Static, Type } from 'typebox';
import { BrokerError } from '../leases/ports/errors.ts';
import type { Params } from '../leases/ports/provider.ts';
import { type ConfigIssue, MapOf, Mapping, Name } from './settings.ts';

const DEFAULT_MAX_LENGTH = 256;

const ParamRule = Mapping({
  pattern: Type.Optional(
    Type.String({ maxLength: 1024, description: 'A regular expression for the whole value.' }),
  ),
  values: Type.Optional(
    Type.Array(Type.String(), { minItems: 1, maxItems: 256, description: 'The only values allowed.' }),
  ),
  required: Type.Optional(Type.Boolean()),
  default: Type.Optional(Type.String({ description: 'Used when the caller gives no value.' })),
  max_length: Type.Optional(Type.Integer({ minimum: 1, maximum: 16_384, default: DEFAULT_MAX_LENGTH })),
});
type ParamRule = Static<typeof ParamRule>;

export const ParamRules = MapOf(
  Name(),
  ParamRule,
  32,
  'What a caller may pass to the provider, and within which bounds.',
);
export type ParamRules = Readonly<Static<typeof ParamRules>>;

function wholeValue(pattern: string): RegExp {
  // Compiled alone first: `a)|(b` is no pattern, but wrapped it would be one that escapes the anchors.
  return new RegExp(`^(?:${new RegExp(pattern).source})$`);
}

/** What the value must be and is not, or undefined if it passes. */
function breach(rule: ParamRule, value: string): string | undefined {
  const maxLength = rule.max_length ?? DEFAULT_MAX_LENGTH;
  if (value.length > maxLength) return `must have at most ${maxLength} characters`;
  if (rule.values && !rule.values.includes(value)) return `must be one of ${rule.values.join(', ')}`;
  if (rule.pattern !== undefined && !wholeValue(rule.pattern).test(value))
    return `must match ${rule.pattern}`;
  return undefined;
}

function checkRule(name: string, rule: ParamRule): ConfigIssue[] {
  if (rule.pattern === undefined && rule.values === undefined) {
    return [
      { path: [name], message: 'needs a pattern or a list of values, since callers choose what it holds' },
    ];
  }
  try {
    wholeValue(rule.pattern ?? '');
  } catch (error) {
    return [{ path: [name, 'pattern'], message: `is not valid: ${(error as SyntaxError).message}` }];
  }
  const message = rule.default === undefined ? undefined : breach(rule, rule.default);
  return message === undefined ? [] : [{ path: [name, 'default'], message }];
}

export function checkParamRules(rules: ParamRules): ConfigIssue[] {
  return Object.entries(rules).flatMap(([name, rule]) => checkRule(name, rule));
}

export function invalidParam(name: string, problem: string): BrokerError {
  return new BrokerError('invalid_params', `The param "${name}" ${problem}.`);
}

export function refuseUnknownParams(params: Params, known: readonly string[]): void {
  const unknown = Object.keys(params).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw invalidParam(unknown, `is not one that this role takes. It takes ${known.join(', ') || 'none'}`);
}

/** The params as text, with defaults filled in. No error repeats a value, which may be a secret. */
export function acceptByRules(rules: ParamRules, params: Params): Record<string, string> {
  refuseUnknownParams(params, Object.keys(rules));
  const accepted: [string, string][] = [];
  for (const [name, rule] of Object.entries(rules)) {
    const given = Object.hasOwn(params, name) ? params[name] : rule.default;
    if (given === undefined && rule.required) throw invalidParam(name, 'is required by this role');
    if (given === undefined) continue;
    if (typeof given === 'object') throw invalidParam(name, 'must be a single value, not a list');
    const problem = breach(rule, String(given));
    if (problem !== undefined) throw invalidParam(name, problem);
    accepted.push([name, String(given)]);
  }
  return Object.fromEntries(accepted);
}

/** For a provider whose roles take none: the role's side. */
export function checkNoParams(rules: ParamRules): ConfigIssue[] {
  return Object.keys(rules).map((name) => ({
    path: ['params', name],
    message: 'cannot be declared: this provider takes no params',
  }));
}

/** And the caller's side. */
export function acceptNoParams(params: Params): Params {
  refuseUnknownParams(params, []);
  return params;
}
