import type { OpenedLease } from '../../client/index.ts';
import { formsOf, linesOf, secretsOf } from '../../client/secret-fields.ts';
import { UsageError } from '../output.ts';

export interface LeasedValues {
  readonly env: Readonly<Record<string, string>>;
  readonly files: Readonly<Record<string, string>>;
}

/** What several leases set together. One must not silently overwrite another. */
export function mergeLeases(leases: readonly OpenedLease[]): LeasedValues {
  const merged = { env: new Map<string, string>(), files: new Map<string, string>() };
  const setBy = new Map<string, string>();
  for (const lease of leases) {
    for (const kind of ['env', 'files'] as const) {
      for (const [variable, value] of Object.entries(lease[kind])) {
        // A name becomes a file's, and a line of the action's env file.
        if (!/^[A-Za-z_]\w*$/.test(variable))
          throw new UsageError(`The broker sent a malformed variable name for ${lease.role}.`);
        const rival = setBy.get(variable);
        if (rival !== undefined && merged[kind].get(variable) !== value) {
          throw new UsageError(
            `The roles ${rival} and ${lease.role} both set ${variable}. Lease them in separate commands.`,
          );
        }
        setBy.set(variable, lease.role);
        merged[kind].set(variable, value);
      }
    }
  }
  return { env: Object.fromEntries(merged.env), files: Object.fromEntries(merged.files) };
}

/** Every text that would give one of these secrets away. */
export function textsToMask(leases: readonly Pick<OpenedLease, 'data'>[]): string[] {
  return [
    ...new Set(
      leases.flatMap(secretsOf).flatMap(({ text }) => [...formsOf(text), text.trim(), ...linesOf(text)]),
    ),
  ];
}
