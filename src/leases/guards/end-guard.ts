import { type Context, guardKeeperNamed, type Pace } from '../replica/context.ts';
import { guardLane, INDEX } from '../records/indexes.ts';
import { causeOf } from '../ports/errors.ts';
import { type Guard, isBusy } from '../model/guard.ts';
import { isLive } from '../model/run.ts';
import { allFinished } from '../replica/waiting.ts';
import { revokeRetryDelayMs } from '../model/timing.ts';
import { markClosed, revocationDueAt } from '../upkeep/revocation.ts';

/** The guard on its way out. From this save on, no lease that was minted under it can be delivered. */
export function revoking(guard: Guard, dueAt: number): Guard {
  return { ...guard, state: 'revoking', sealedSecret: null, failures: 0, dueAt };
}

/** A guard that is still busy is left to end at the first of its wake-ups at which it is not. */
export async function endGuard(context: Context, guard: Guard, pace: Pace): Promise<void> {
  const now = context.clock.now();
  const current = await context.records.update(guard, (latest) =>
    latest.state === 'active' && !isBusy(latest, now) ? revoking(latest, revocationDueAt(pace, now)) : null,
  );
  if (current?.state === 'revoking' && current.failures === 0 && pace === 'at_once')
    await revokeGuard(context, current);
}

/** Under a live run, a guard ends only by being lost, and it takes its leases with it. */
export async function loseLeasesUnder(context: Context, guard: Guard): Promise<void> {
  const run = await context.records.load('run', guard.runId);
  if (!run || !isLive(run, context.clock.now())) return;
  const { records: active } = await context.records.loadIndex('lease', INDEX.activeOfRun(guard.runId));
  await allFinished(
    active
      .filter((lease) => lease.grant?.guardId === guard.id)
      .map((lease) => markClosed(context, lease, { reason: 'guard_lost', lost: true }, 'queued')),
  );
}

async function revokeAndForget(context: Context, guard: Guard): Promise<void> {
  context.knownGuards.forget(guard);
  try {
    await context.gates.pass(guardLane(guard), () =>
      guardKeeperNamed(context, guard.provider).revoke(guard.handle),
    );
  } catch (error) {
    const cause = causeOf(error);
    context.observe({ type: 'guard_trouble', guard, cause });
    const now = context.clock.now();
    // Even a renewal that took effect unseen has run out by then, so the guard is dead without our help.
    if (now < guard.term.expiresAt + guard.term.ttlMs) {
      const failures = guard.failures + 1;
      const dueAt = now + revokeRetryDelayMs(failures, context.entropy.fraction());
      await context.records.save(guard, { ...guard, failures, lastError: cause, dueAt });
      return;
    }
  }
  await context.records.remove([guard]);
}

export function revokeGuard(context: Context, guard: Guard): Promise<void> {
  return context.tasks.share(`${guard.id}.${guard.version}`, () => revokeAndForget(context, guard));
}
