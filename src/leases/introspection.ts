// Token introspection (RFC 7662): a service asks whether a token of the `token` provider is live.
import { idInToken } from './model/ids.ts';
import type { ActiveLease, TokenFacts } from './model/lease.ts';
import { isLive, type Run } from './model/run.ts';
import type { IdentityPrincipal } from './ports/policy.ts';
import type { Context } from './replica/context.ts';

export interface LiveToken {
  readonly lease: ActiveLease;
  readonly run: Run;
  readonly facts: TokenFacts;
  readonly expiresAt: number;
}

/** Undefined for a token that is unknown, has ended, or is not the principal's to check: the RFC treats all three alike. */
export async function introspect(
  { policy, records, sealer, clock, epochs }: Context,
  principal: IdentityPrincipal,
  token: string,
): Promise<LiveToken | undefined> {
  const mayCheckRole = policy.authorize(principal, 'introspect');
  const id = idInToken('lease', token);
  const lease = id === undefined ? undefined : await records.load('lease', id);
  if (lease?.state !== 'active') return undefined;
  const { tokenFacts: facts, term } = lease.grant;
  if (!term || facts?.tokenHash !== sealer.digest(token) || !mayCheckRole(lease.role)) return undefined;

  const run = await records.load('run', lease.runId);
  const now = clock.now();
  if (!run || !isLive(run, now) || now >= term.expiresAt) return undefined;
  // The store may have lost the token's revocation.
  if (!(await epochs.presentFor(run))) return undefined;
  return { lease, run, facts, expiresAt: Math.min(term.expiresAt, run.deadline) };
}
