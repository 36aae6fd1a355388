import type { Context } from '../context.ts';
import { BrokerError } from '../errors.ts';
import { type Caller, endReasonOf, type Run } from '../model/run.ts';
import type { Role } from '../ports/policy.ts';
import { claimedId } from '../tokens.ts';

/** A run, as proven by its token. The token is kept for the values that are sealed to it. */
export interface RunAccess {
  readonly run: Run;
  readonly token: string;
}

export function isRunToken(token: string): boolean {
  return claimedId('run', token) !== undefined;
}

export function unknownRunToken(): BrokerError {
  return new BrokerError(
    'invalid_token',
    'The token belongs to no run that this broker knows. Begin a new run with POST /v1/runs.',
  );
}

export async function authenticateRun(context: Context, token: string): Promise<RunAccess> {
  const id = claimedId('run', token);
  const run = id === undefined ? undefined : await context.records.load('run', id);
  // Digests are compared, so the time that this takes says nothing about the token.
  if (run?.tokenHash !== context.secrets.digest(token)) throw unknownRunToken();
  return { run, token };
}

export function runEnded(run: Run): BrokerError {
  const reason = endReasonOf(run);
  return new BrokerError('run_ended', `The run has ended (${reason}). Begin a new run.`, reason);
}

/** The error for a run that the store has just found not to be active. */
export async function runNoLongerActive(context: Context, runId: string): Promise<BrokerError> {
  const run = await context.records.load('run', runId);
  return run ? runEnded(run) : unknownRunToken();
}

/** One answer for an unknown role and a forbidden one, so that role names cannot be probed. */
export function allowedRole(context: Context, caller: Caller, name: string): Role {
  const role = context.policy.roles.get(name);
  if (role?.allows(caller)) return role;
  throw new BrokerError(
    'role_not_allowed',
    `The role "${name}" does not exist, or does not allow the identity "${caller.identity}". ` +
      "Check the name and the role's allow list.",
  );
}
