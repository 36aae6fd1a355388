import { type Context, providerNamed } from '../replica/context.ts';
import { BrokerError } from '../ports/errors.ts';
import { closed, type Closure, type Grant, type Lease, moveTo } from '../model/lease.ts';
import { endReasonOf } from '../model/run.ts';
import { firstDueAt } from '../model/term.ts';
import { isActive } from '../records/records.ts';
import { newId } from '../model/ids.ts';
import { confirmationDueAt } from '../upkeep/renewal.ts';
import { revocationDueAt } from '../upkeep/revocation.ts';
import { keepingReply } from './idempotency.ts';
import { isUnwanted, type MintResult, type Opening } from './mint.ts';
import { persist } from './persist.ts';

const MAX_SAVES = 3;

function undelivered(context: Context, lease: Lease, reason: Closure['reason']): Lease {
  const now = context.clock.now();
  return closed(lease, { reason, lost: false }, now, revocationDueAt('at_once', now));
}

/** Resolves to `conflict` if the intent is no longer as this open saved it. */
async function commit(
  context: Context,
  opening: Opening,
  { grant, secret }: MintResult,
): Promise<Lease | 'conflict'> {
  const { intent, access } = opening;
  const withhold = (
    reason: Closure['reason'],
    lastError: string | null = null,
  ): Promise<Lease | 'conflict'> =>
    context.records.save(intent, undelivered(context, { ...intent, grant, lastError }, reason));

  if (typeof secret === 'string') return withhold('rejected', secret);
  if (isUnwanted(opening)) return withhold('caller_gone');
  const now = context.clock.now();
  if (now >= access.run.deadline) return withhold('deadline');

  const active = moveTo(intent, 'active', now, {
    grant,
    idempotency: keepingReply(context, access, intent, secret),
    openedAt: now,
    dueAt: grant.term
      ? firstDueAt(grant.term, now, context.entropy.fraction())
      : confirmationDueAt(grant, now),
  });
  const saved = await context.records.save(intent, active, {
    conditions: {
      runEnded: isActive(intent.runId),
      guardLost: grant.guardId === null ? undefined : isActive(grant.guardId),
    },
    heartbeat: opening.callerGone() ? undefined : { id: intent.runId, at: now },
  });
  if (saved === 'guardLost') {
    context.knownGuards.forget(intent);
    return withhold('guard_lost');
  }
  if (saved !== 'runEnded') return saved;
  const run = await context.records.load('run', intent.runId);
  return withhold(run ? endReasonOf(run) : 'heartbeat_timeout');
}

/** The intent was given up, and `failed` is final, so the credential gets a record of its own. */
async function recordLate(context: Context, intent: Lease, grant: Grant, id: string): Promise<Lease> {
  const late = undelivered(context, { ...intent, id, grant, idempotency: null }, 'late_mint');
  if (!grant.revocable) return late;
  const saved = await context.records.save(null, late);
  return saved === 'conflict' ? ((await context.records.load('lease', id)) ?? late) : saved;
}

async function revokeUnrecorded(context: Context, intent: Lease, grant: Grant): Promise<void> {
  let revoked = grant.revocable;
  try {
    if (grant.revocable) await providerNamed(context, intent.provider).revoke(grant.handle);
  } catch {
    revoked = false;
  }
  context.observe({ type: 'unrecorded', lease: intent, revoked });
}

async function save(context: Context, opening: Opening, result: MintResult): Promise<Lease> {
  const { intent } = opening;
  let lateId: string | undefined;
  try {
    return await persist(context, async () => {
      const saved = await commit(context, opening, result);
      if (saved !== 'conflict') return saved;
      const current = await context.records.load('lease', intent.id);
      // Only this open can have given it a grant, in an attempt whose answer was lost.
      if (current?.grant) return current;
      lateId ??= newId('lease', context.clock.now(), context.entropy);
      return recordLate(context, intent, result.grant, lateId);
    });
  } catch (error) {
    await revokeUnrecorded(context, intent, result.grant);
    throw error;
  }
}

/**
 * Saves what was minted: as `active` if it can be delivered, else on its way to revocation. An active lease is safe
 * from a failover when this resolves, and is saved again if one has just lost it.
 */
export async function recordMint(context: Context, opening: Opening, result: MintResult): Promise<Lease> {
  for (let saves = 0; saves < MAX_SAVES; saves++) {
    const lease = await save(context, opening, result);
    if (lease.state !== 'active') return lease;
    if (await persist(context, () => context.store.awaitReplication(lease.id, 'active'))) return lease;
  }
  throw new BrokerError('store_unavailable', 'The store keeps losing the lease. Try again.');
}
