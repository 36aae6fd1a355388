import { type Context, guardKeeperNamed } from '../replica/context.ts';
import { guardLane } from '../records/indexes.ts';
import type { Guard } from '../model/guard.ts';
import { afterRenewal, hasReachedMax } from '../model/term.ts';
import { attemptRenewal } from '../upkeep/attempt-renewal.ts';
import { revoking } from './end-guard.ts';

function lost(context: Context, guard: Guard, why: string): Guard {
  context.observe({ type: 'guard_trouble', guard, cause: `The guard is lost (${why}).` });
  return revoking(guard, context.clock.now());
}

async function renewed(context: Context, guard: Guard): Promise<Guard> {
  if (hasReachedMax(guard.term, context.clock.now())) return lost(context, guard, 'max_ttl');
  const attempt = await attemptRenewal(context, () => guardKeeperNamed(context, guard.provider), {
    ...guard,
    lane: guardLane(guard),
  });
  if (attempt.outcome === 'failed') context.observe({ type: 'guard_trouble', guard, cause: attempt.cause });
  const next = afterRenewal(guard, attempt, context.clock.now(), context.entropy.fraction());
  return typeof next === 'string' ? lost(context, guard, next) : { ...guard, ...next };
}

/** Renews an active guard, or finds it lost. Resolves to the guard as it then stands. */
export function renewGuard(context: Context, guard: Guard): Promise<Guard | undefined> {
  return context.tasks.share(`${guard.id}.${guard.version}`, async () => {
    const saved = await context.records.save(guard, await renewed(context, guard));
    return saved === 'conflict' ? context.records.load('guard', guard.id) : saved;
  });
}
