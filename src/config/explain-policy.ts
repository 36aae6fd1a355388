// `sublet policy explain --config`: evaluates a caller's claims against a configuration file, with no broker.
import type { Claims } from '../leases/model/run.ts';
import { evaluate, matchesRule } from '../policy/rules.ts';
import { isMapping } from '../util/json.ts';
import { nearest } from '../util/nearest.ts';
import { ConfigError, readConfigDocument } from './document.ts';
import { issuerOf } from './identities.ts';
import type { Config } from './load.ts';
import { type RoleConfig, settingsForCaller } from './role-settings.ts';

export interface PolicyQuery {
  /** The path of a JSON or YAML file of claims. */
  readonly claims?: string | undefined;
  readonly identity?: string | undefined;
  /** The only role to evaluate. Undefined means every role. */
  readonly role?: string | undefined;
}

export interface RoleExplanation {
  readonly role: string;
  readonly allowed: boolean;
  /** The rule that matched and the resulting settings, or the conditions that failed. */
  readonly lines: readonly string[];
}

function readClaims(path: string | undefined): Claims {
  const claims = path === undefined ? {} : readConfigDocument(path).value;
  if (isMapping(claims)) return claims;
  throw new ConfigError(`${path}: the file must be a mapping of claims`);
}

/** A misspelled name is an error and not a denial. Otherwise a typo would pass a test that expects a denial. */
function requireKnown(kind: string, name: string, known: readonly string[]): void {
  if (!known.includes(name))
    throw new ConfigError(`There is no ${kind} "${name}". The nearest is "${nearest(name, known)}".`);
}

function identityOfIssuer({ file }: Config, claims: Claims): string {
  const [only, ...others] = Object.entries(file.identities).filter(
    ([, identity]) => identity.type === 'oidc' && issuerOf(identity) === claims.iss,
  );
  if (only && others.length === 0) return only[0];
  throw new ConfigError('The claims\' "iss" does not single out an identity. Name one with --identity.');
}

function explainRole(role: RoleConfig, identity: string, claims: Claims): RoleExplanation {
  const decision = evaluate(role.entry.allow, { identity, claims }, (rule) =>
    settingsForCaller(role, rule, claims),
  );
  const lines = decision.isAllowed
    ? [`allow[${decision.rule}] matches`, `with: ${JSON.stringify(decision.granted.with)}`]
    : decision.causes;
  return { role: role.name, allowed: decision.isAllowed, lines };
}

/**
 * Decides as the broker would for a valid token with these claims, apart from operators' blocks and quotas.
 * Reads no secret, and calls no service.
 */
export function explainPolicy(config: Config, query: PolicyQuery): RoleExplanation[] {
  const claims = readClaims(query.claims);
  const identity = query.identity ?? identityOfIssuer(config, claims);
  const roleNames = config.roles.map(({ name }) => name);
  requireKnown('identity', identity, Object.keys(config.file.identities));
  if (query.role !== undefined) requireKnown('role', query.role, roleNames);
  const roles = config.roles.filter(({ name }) => query.role === undefined || name === query.role);
  const block = (config.file.blocks ?? []).findIndex((rule) => matchesRule(rule, { identity, claims }));
  if (block >= 0)
    return roles.map(({ name }) => ({ role: name, allowed: false, lines: [`blocks[${block}] matches`] }));
  return roles.map((role) => explainRole(role, identity, claims));
}
