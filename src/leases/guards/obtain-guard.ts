import { type Context, guardKeeperNamed } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { causeOf } from '../ports/errors.ts';
import { type Guard, isRunningLow } from '../model/guard.ts';
import { FORMAT } from '../model/record.ts';
import { firstDueAt, firstTerm } from '../model/term.ts';
import { ProviderError } from '../ports/provider.ts';
import { hasRoom, isActive } from '../records/records.ts';
import { type RunAccess, runNoLongerActive } from '../runs/access.ts';
import { newId } from '../model/ids.ts';
import type { UsableGuard } from './known-guards.ts';
import { renewGuard } from './renew-guard.ts';

/** Enough to renew one guard, retire it, lose the race for the next, and then find the winner's. */
const MAX_ROUNDS = 5;

/** Resolves to undefined if another replica's guard was saved first. */
async function createGuard(
  context: Context,
  access: RunAccess,
  provider: string,
): Promise<UsableGuard | undefined> {
  const { run, token } = access;
  const keeper = guardKeeperNamed(context, provider);
  const { secret, handle, ttlMs } = await keeper.create(run);
  const now = context.clock.now();
  const id = newId('guard', now, context.entropy);
  const term = firstTerm({ ttlMs }, true, now);
  const guard: Guard = {
    format: FORMAT,
    kind: 'guard',
    id,
    version: 0,
    state: 'active',
    runId: run.id,
    provider,
    handle,
    sealedSecret: context.sealer.seal(secret, { recordId: id, runToken: token }),
    term,
    busyUntil: null,
    failures: 0,
    lastError: null,
    createdAt: now,
    dueAt: firstDueAt(term, now, context.entropy.fraction()),
  };
  // If this save gets no answer, the guard is left alone: it is either recorded, or empty and about to expire.
  const saved = await context.records.save(null, guard, {
    conditions: { runEnded: isActive(run.id), raceLost: hasRoom(INDEX.currentGuard(run.id, provider), 1) },
  });
  if (typeof saved !== 'string') return { guard: saved, secret };

  await keeper
    .revoke(handle)
    .catch((error: unknown) => context.observe({ type: 'guard_trouble', guard, cause: causeOf(error) }));
  if (saved === 'runEnded') throw await runNoLongerActive(context, run.id);
  return undefined;
}

/** Resolves to undefined after it has renewed or retired the guard, which is then worth another look. */
async function vet(context: Context, access: RunAccess, guard: Guard): Promise<UsableGuard | undefined> {
  if (guard.sealedSecret === null) return undefined;
  const secret = context.sealer.unseal(guard.sealedSecret, { recordId: guard.id, runToken: access.token });
  if (secret === undefined || guard.term.maxExpiresAt !== null) {
    await context.records.save(guard, { ...guard, sealedSecret: null });
    return undefined;
  }
  if (!isRunningLow(guard, context.clock.now())) return { guard, secret };
  const current = await renewGuard(context, guard);
  if (current?.state === 'active' && current.lastError)
    throw new ProviderError('unavailable', current.lastError);
  return undefined;
}

/** The run's guard at a provider, created at first need, and with enough life left to mint under. */
export function obtainGuard(context: Context, access: RunAccess, provider: string): Promise<UsableGuard> {
  const known = context.knownGuards.find({ runId: access.run.id, provider }, context.clock.now());
  if (known) return Promise.resolve(known);
  const index = INDEX.currentGuard(access.run.id, provider);
  return context.tasks.share(index, async () => {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const [id] = await context.store.members(index);
      const guard = id === undefined ? undefined : await context.records.load('guard', id);
      const usable = guard ? await vet(context, access, guard) : await createGuard(context, access, provider);
      if (!usable) continue;
      context.knownGuards.keep(usable);
      return usable;
    }
    throw new ProviderError('unavailable', "The run's guard keeps changing.");
  });
}
