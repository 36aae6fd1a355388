// Who may lease what, and how often they may ask.
import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { BrokerError, DeniedError } from '../ports/errors.ts';
import type { Denial, DenialRecord } from '../model/notes.ts';
import { FORMAT } from '../model/record.ts';
import type { Caller } from '../model/run.ts';
import type { AdmittedRole, Role } from '../ports/policy.ts';
import { hasRoom } from '../records/records.ts';

const RATE_WINDOW_MS = 60_000;
const MAX_CAUSES = 20;
const MAX_KEPT_DENIALS = 10_000;

const ASK_AN_OPERATOR = 'With the request id, an operator can see which condition failed.';

function nameOf({ identity, job }: Caller): string {
  return job ? `this job of the identity "${identity}"` : `the identity "${identity}"`;
}

/** One answer for an unknown role and a forbidden one, so that role names cannot be probed. */
export function admittedRole(context: Context, caller: Caller, name: string): AdmittedRole {
  const role = context.policy.roles.get(name);
  const admission = role?.admit(caller) ?? { causes: ['there is no such role'] };
  if (role && 'source' in admission) return { source: admission.source, rule: admission.rule, ...role };
  const causes = 'causes' in admission ? admission.causes.slice(0, MAX_CAUSES) : [];
  const message = `The role "${name}" does not exist, or does not allow ${nameOf(caller)}. ${ASK_AN_OPERATOR}`;
  throw new DeniedError(message, { caller, role: name, causes });
}

export function rolesOf(context: Context, caller: Caller): Role[] {
  return [...context.policy.roles.values()].filter((role) => 'source' in role.admit(caller));
}

export function requireSomeRole(context: Context, caller: Caller): void {
  const causes: string[] = [];
  for (const role of context.policy.roles.values()) {
    const admission = role.admit(caller);
    if ('source' in admission) return;
    if (causes.length < MAX_CAUSES) causes.push(...admission.causes.map((cause) => `${role.name}: ${cause}`));
  }
  const denial = { caller, role: null, causes: causes.slice(0, MAX_CAUSES) };
  throw new DeniedError(`No role allows ${nameOf(caller)}. ${ASK_AN_OPERATOR}`, denial);
}

/** For calls that make new work. Heartbeats, renewals and closes are never limited. */
export async function countRequest(context: Context, caller: Caller): Promise<void> {
  const limit = context.policy.quotas.get(caller.identity)?.requestsPerMinute ?? null;
  if (limit === null || (await context.store.countInWindow(caller.account, RATE_WINDOW_MS)) <= limit) return;
  throw new BrokerError(
    'rate_limited',
    `This caller has made more than ${limit} requests in a minute, which is its identity's requests_per_minute.`,
  );
}

/** Keeps a denial for an operator to look up. When too many are kept, the log alone has it. */
export async function keepDenial(context: Context, requestId: string, denial: Denial): Promise<void> {
  const now = context.clock.now();
  const record: DenialRecord = {
    ...denial,
    format: FORMAT,
    kind: 'denial',
    id: `denial_${requestId}`,
    version: 0,
    state: 'kept',
    createdAt: now,
    dueAt: now + context.policy.limits.retentionMs,
  };
  const conditions = {
    full: hasRoom(INDEX.denials, MAX_KEPT_DENIALS),
    // Anyone can get a token from a shared issuer, and one of them must not crowd out the rest.
    greedy: hasRoom(INDEX.denialsOfAccount(denial.caller.account), MAX_KEPT_DENIALS / 100),
  };
  await context.records.save(null, record, { conditions });
}
