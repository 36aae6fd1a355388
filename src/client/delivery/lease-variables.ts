import type { OpenedLease } from '../../api/leases.ts';
import { UsageError } from '../errors.ts';

/** Texts by the name of an environment variable. */
export type Variables = Readonly<Record<string, string>>;

/** The environment variables that leases set. */
export interface LeaseVariables {
  /** Variables that hold the given values. */
  readonly env: Variables;
  /** Variables that hold the path of a file with the given content. */
  readonly files: Variables;
}

/** The names of all the variables that a lease sets. */
export function variableNamesOf({ env, files }: LeaseVariables): string[] {
  return Object.keys({ ...env, ...files });
}

/** Merges the variables of several leases. Throws if two leases would give one variable different values. */
export function mergeVariables(leases: readonly OpenedLease[]): LeaseVariables {
  const merged = { env: new Map<string, string>(), files: new Map<string, string>() };
  const roleByVariable = new Map<string, string>();
  for (const lease of leases) {
    for (const kind of ['env', 'files'] as const) {
      for (const [variable, value] of Object.entries(lease[kind])) {
        // The name is checked because it is used as a file name, and as part of a line in the action's env
        // file.
        if (!/^[A-Za-z_]\w*$/.test(variable))
          throw new UsageError(`The broker sent a malformed variable name for ${lease.role}.`);
        const earlierRole = roleByVariable.get(variable);
        if (earlierRole !== undefined && merged[kind].get(variable) !== value) {
          throw new UsageError(
            `The roles ${earlierRole} and ${lease.role} both set ${variable}. Lease them in separate commands.`,
          );
        }
        roleByVariable.set(variable, lease.role);
        merged[kind].set(variable, value);
      }
    }
  }
  return { env: Object.fromEntries(merged.env), files: Object.fromEntries(merged.files) };
}
