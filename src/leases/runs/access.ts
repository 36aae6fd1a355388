import type { Context } from '../replica/context.ts';
import { BrokerError } from '../ports/errors.ts';
import { endReasonOf, type Run } from '../model/run.ts';
import { claimedId } from '../model/ids.ts';

/** A run, as proven by a token. */
export interface RunAccess {
  readonly run: Run;
  /** The run's own token, for the values that are sealed to it. */
  readonly token: string;
  /** The only roles that this bearer may open. Null for every role that allows the run's caller. */
  readonly roles: readonly string[] | null;
}

/** A narrowed token is the run's own, sealed together with fewer roles. So it needs no record. */
const NARROWED_PREFIX = 'sbn_';
const NARROWED_BINDING = { recordId: 'narrowed-run-token' };

export function isRunToken(token: string): boolean {
  return token.startsWith(NARROWED_PREFIX) || claimedId('run', token) !== undefined;
}

export function unknownRunToken(): BrokerError {
  return new BrokerError(
    'invalid_token',
    'The token belongs to no run that this broker knows. Begin a new run with POST /v1/runs.',
  );
}

function widen(context: Context, bearer: string): Pick<RunAccess, 'token' | 'roles'> {
  if (!bearer.startsWith(NARROWED_PREFIX)) return { token: bearer, roles: null };
  const opened = context.sealer.unseal(bearer.slice(NARROWED_PREFIX.length), NARROWED_BINDING);
  if (opened === undefined) throw unknownRunToken();
  return JSON.parse(opened) as Pick<RunAccess, 'token' | 'roles'>;
}

async function accessOf(context: Context, bearer: string, freshness: 'stored' | 'known'): Promise<RunAccess> {
  const { token, roles } = widen(context, bearer);
  const id = claimedId('run', token);
  if (id === undefined) throw unknownRunToken();
  const known = freshness === 'known' ? context.knownRuns.get(id) : undefined;
  const run = known ?? (await context.records.load('run', id));
  // Digests are compared, so the time that this takes says nothing about the token.
  if (run?.tokenHash !== context.sealer.digest(token)) throw unknownRunToken();
  if (!known) context.knownRuns.set(id, run);
  return { run, token, roles: roles ?? run.roles };
}

export function authenticateRun(context: Context, bearer: string): Promise<RunAccess> {
  return accessOf(context, bearer, 'stored');
}

export function recognizeRun(context: Context, bearer: string): Promise<RunAccess> {
  return accessOf(context, bearer, 'known');
}

export function requireNamedRole({ roles }: RunAccess, name: string): void {
  if (roles === null || roles.includes(name)) return;
  throw new BrokerError(
    'role_not_allowed',
    `The run may not open the role "${name}": its token is for ${roles.join(', ') || 'no role'}. Name the role when the run begins.`,
  );
}

/** A token for the same run that opens only some of this one's roles. */
export function narrowToken(context: Context, access: RunAccess, roles: readonly string[]): string {
  for (const name of roles) requireNamedRole(access, name);
  return (
    NARROWED_PREFIX + context.sealer.seal(JSON.stringify({ token: access.token, roles }), NARROWED_BINDING)
  );
}

export function runEnded(run: Run): BrokerError {
  const reason = endReasonOf(run);
  return new BrokerError('run_ended', `The run has ended (${reason}). Begin a new run.`, reason);
}

/** The error for a run that the store has just found not to be active. */
export async function runNoLongerActive(context: Context, runId: string): Promise<BrokerError> {
  context.knownRuns.delete(runId);
  const run = await context.records.load('run', runId);
  return run ? runEnded(run) : unknownRunToken();
}
