import type { CallerPattern } from '../leases/model/run.ts';
import { BrokerError } from '../leases/ports/errors.ts';
import type { Policy } from '../leases/ports/policy.ts';
import { nearest } from '../util/nearest.ts';
import { type AccessRules, authorize, isBlocked } from './authorize.ts';
import { matchesRule } from './rules.ts';

/** One version of the configuration, in the form that the policy needs. */
export interface PolicySettings extends AccessRules, Pick<Policy, 'providers' | 'limits' | 'quotas'> {
  /** Every identity, by name. A static identity has no claims. */
  readonly identities: ReadonlyMap<string, { readonly hasClaims: boolean }>;
}

function requireMatchable({ identities }: PolicySettings, { identity, claims = {} }: CallerPattern): void {
  const found = identities.get(identity);
  if (!found) {
    const suggestion = nearest(identity, [...identities.keys()]);
    throw new BrokerError(
      'invalid_request',
      `There is no identity "${identity}". The nearest is "${suggestion}".`,
    );
  }
  if (!found.hasClaims && Object.keys(claims).length > 0) {
    throw new BrokerError(
      'invalid_request',
      `The identity "${identity}" is static and has no claims, so this block would match nobody.`,
    );
  }
}

/** The lifecycle's `Policy` port. `current` is called at each use, so a reloaded configuration applies at once. */
export function createPolicy(current: () => PolicySettings): Policy {
  return {
    authorize: (principal, action, ...target) => authorize(current(), principal, action, ...target),
    isBlocked: (caller) => isBlocked(current(), caller),
    matches: matchesRule,
    requireMatchable: (pattern) => requireMatchable(current(), pattern),
    get roles() {
      return current().roles;
    },
    get providers() {
      return current().providers;
    },
    get limits() {
      return current().limits;
    },
    get quotas() {
      return current().quotas;
    },
  };
}
