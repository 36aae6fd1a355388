// The least access that a configuration needs in Vault. `sublet vault-setup` prints these rules,
// and `sublet check` verifies them.
import {
  guardRoleOf,
  guardTtlMsOf,
  methodOf,
  mintsTokens,
  mountOf,
  policyPathOf,
  type VaultRole,
  type VaultSettings,
} from './settings.ts';

export type Capability = 'read' | 'update';

/** One `path` block of a Vault policy. */
export interface PathRule {
  readonly path: string;
  readonly capabilities: readonly Capability[];
  /** The only request parameters that are allowed, each with its allowed values. An empty list allows any value. */
  readonly allowedParameters?: Readonly<Record<string, readonly string[]>>;
}

/** Extra life for a guard, which must outlast a mint that is still in flight at the run's deadline. */
const GUARD_SLACK_MS = 15 * 60_000;

/** The maximum TTL to set on the guard's token role. */
export function guardMaxTtlMs(settings: VaultSettings, maxRunMs: number): number {
  return maxRunMs + guardTtlMsOf(settings) + GUARD_SLACK_MS;
}

/** The capability that a guard needs on the role's path. */
export function capabilityOf(role: VaultRole): Capability {
  return methodOf(role) === 'GET' ? 'read' : 'update';
}

/** The guard's policy: the path of each role, and nothing else. */
export function guardRules(roles: readonly VaultRole[]): PathRule[] {
  const paths = [...new Set(roles.map(policyPathOf))].toSorted();
  return paths.map((path) => ({
    path,
    capabilities: [
      ...new Set(roles.filter((role) => policyPathOf(role) === path).map(capabilityOf)),
    ].toSorted(),
  }));
}

/** The broker's own policy, needed in addition to Vault's `default` policy. No rule allows reading a secret. */
export function brokerRules(settings: VaultSettings, roles: readonly VaultRole[]): PathRule[] {
  const update = (path: string, allowedParameters?: PathRule['allowedParameters']): PathRule => ({
    path,
    capabilities: ['update'],
    allowedParameters,
  });
  const mounts = new Set(roles.filter((role) => !mintsTokens(role)).map(mountOf));
  const leaseIdPatterns = [...mounts].toSorted().map((mount) => `${mount}/*`);
  const leaseRules = [
    update('sys/leases/renew', { lease_id: leaseIdPatterns, increment: [] }),
    update('sys/leases/revoke', { lease_id: leaseIdPatterns, sync: [] }),
  ];
  return [
    update(`auth/token/create/${guardRoleOf(settings)}`),
    update('auth/token/renew-accessor'),
    update('auth/token/revoke-accessor'),
    // Lets `sublet check` ask which paths a guard can access.
    update('sys/capabilities-accessor'),
    // Without mounts, the list of patterns would be empty, and an empty list allows every lease id.
    ...(mounts.size > 0 ? leaseRules : []),
  ];
}
