import type { Context } from './replica/context.ts';
import { BrokerError } from './ports/errors.ts';
import type { Lease } from './model/lease.ts';
import { type Caller, isLive, type Run } from './model/run.ts';
import type { TokenFacts } from './ports/provider.ts';
import { claimedId } from './model/ids.ts';

export interface LiveToken {
  readonly lease: Lease;
  readonly run: Run;
  readonly facts: TokenFacts;
  readonly expiresAt: number;
}

/** Undefined for a token that is unknown, dead, or none of this caller's business: RFC 7662 tells none apart. */
export async function introspect(
  context: Context,
  caller: Caller,
  token: string,
): Promise<LiveToken | undefined> {
  const { roles } = context.policy;
  if (![...roles.values()].some((role) => role.allowsIntrospection(caller))) {
    throw new BrokerError(
      'forbidden',
      `The identity "${caller.identity}" may not introspect tokens. Add it to a role's introspectors.`,
    );
  }
  const id = claimedId('lease', token);
  const lease = id === undefined ? undefined : await context.records.load('lease', id);
  if (lease?.state !== 'active' || !lease.grant?.term) return undefined;
  const { tokenFacts: facts, term } = lease.grant;
  if (facts?.tokenHash !== context.sealer.digest(token)) return undefined;
  if (!roles.get(lease.role)?.allowsIntrospection(caller)) return undefined;

  const run = await context.records.load('run', lease.runId);
  const now = context.clock.now();
  if (!run || !isLive(run, now) || now >= term.expiresAt) return undefined;
  return { lease, run, facts, expiresAt: Math.min(term.expiresAt, run.deadline) };
}
