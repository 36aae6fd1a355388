// The least access that a configuration needs in Vault. `vault-setup` prints it and `check` verifies it.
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

export interface PathRule {
  readonly path: string;
  readonly capabilities: readonly Capability[];
  /** The only parameters allowed, each with its allowed values; an empty list allows any value. */
  readonly parameters?: Readonly<Record<string, readonly string[]>>;
}

/** Covers a mint that is in flight at the run's deadline. */
const GUARD_SLACK_MS = 15 * 60_000;

export function guardMaxTtlMs(settings: VaultSettings, maxRunMs: number): number {
  return maxRunMs + guardTtlMsOf(settings) + GUARD_SLACK_MS;
}

export function capabilityOf(role: VaultRole): Capability {
  return methodOf(role) === 'GET' ? 'read' : 'update';
}

export function guardRules(roles: readonly VaultRole[]): PathRule[] {
  const paths = [...new Set(roles.map(policyPathOf))].toSorted();
  return paths.map((path) => ({
    path,
    capabilities: [
      ...new Set(roles.filter((role) => policyPathOf(role) === path).map(capabilityOf)),
    ].toSorted(),
  }));
}

/** Beside Vault's `default` policy. None of it reads a secret. */
export function brokerRules(settings: VaultSettings, roles: readonly VaultRole[]): PathRule[] {
  const update = (path: string, parameters?: PathRule['parameters']): PathRule => ({
    path,
    capabilities: ['update'],
    parameters,
  });
  const mounts = new Set(roles.filter((role) => !mintsTokens(role)).map(mountOf));
  const lease_id = [...mounts].toSorted().map((mount) => `${mount}/*`);
  const leaseRules = [
    update('sys/leases/renew', { lease_id, increment: [] }),
    update('sys/leases/revoke', { lease_id, sync: [] }),
  ];
  return [
    update(`auth/token/create/${guardRoleOf(settings)}`),
    update('auth/token/renew-accessor'),
    update('auth/token/revoke-accessor'),
    // Lets `sublet check` see what a guard can reach.
    update('sys/capabilities-accessor'),
    // With no mounts the list would be empty, which allows every lease.
    ...(mounts.size > 0 ? leaseRules : []),
  ];
}
