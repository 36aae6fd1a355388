import { IDENTITY_VARIABLES } from '../../client/identity-token.ts';
import type { OpenedLease, Run } from '../../client/index.ts';
import { say, UsageError } from '../output.ts';

/** The command gets the run's token and not the caller's, so that it can do no more than the run can. */
export function childEnvironment(run: Run, leases: readonly OpenedLease[]): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = { ...process.env, SUBLET_ADDR: run.address, SUBLET_RUN_TOKEN: run.token };
  for (const variable of IDENTITY_VARIABLES) delete env[variable];

  const setBy = new Map<string, string>();
  for (const { role, env: leased } of leases) {
    if (Object.keys(leased).length === 0)
      say(`The role ${role} has no env mapping, so the command gets nothing from it.`);
    for (const [variable, value] of Object.entries(leased)) {
      const rival = setBy.get(variable);
      if (rival !== undefined && env[variable] !== value) {
        throw new UsageError(
          `The roles ${rival} and ${role} both set ${variable}. Lease them in separate commands.`,
        );
      }
      setBy.set(variable, role);
      env[variable] = value;
    }
  }
  return env;
}
