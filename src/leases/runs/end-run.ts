import type { Context, Pace } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { endGuard } from '../guards/end-guard.ts';
import type { Lease } from '../model/lease.ts';
import { type EndReason, endReasonOf, type Run } from '../model/run.ts';
import { allFinished } from '../replica/waiting.ts';
import { FALLBACK_DELAY_MS } from '../model/timing.ts';
import { closeLease } from '../upkeep/revocation.ts';

/** The run as `ending`. Its due time has the wind-down finished by another replica if this one dies. */
export function ending(run: Run, reason: EndReason, now: number): Run {
  const endReason = now >= run.deadline ? 'deadline' : reason;
  return { ...run, state: 'ending', endReason, endingAt: now, dueAt: now + FALLBACK_DELAY_MS };
}

/** Resolves to the run once it is saved that it opens nothing more. */
export async function refuseFurtherOpens(context: Context, run: Run, reason: EndReason): Promise<Run> {
  const current = await context.records.update(run, (latest) =>
    latest.state === 'active' ? ending(latest, reason, context.clock.now()) : null,
  );
  return current ?? run;
}

/** Closes every delivered lease of a run that is ending. An open in flight closes its own. */
export async function windDown(context: Context, run: Run, pace: Pace, isByOwner = false): Promise<void> {
  const { records: live } = await context.records.loadIndex('lease', INDEX.liveOfRun(run.id));
  const closure = { reason: endReasonOf(run), lost: false };
  await allFinished(live.map((lease) => closeLease(context, lease, closure, pace, isByOwner)));
  await settleRun(context, run, pace);
}

export function windDownAll(context: Context, runs: readonly Run[], pace: Pace): Promise<void> {
  return allFinished(runs.map((run) => windDown(context, run, pace)));
}

/** Revoking a guard during a mint leaks the credential; ahead of a revocation it only doubles the work. */
function needsGuard(lease: Lease): boolean {
  const awaitsFirstAttempt =
    lease.state === 'revoking' && lease.failures === 0 && lease.heldUntil === undefined;
  return lease.state === 'opening' || lease.state === 'active' || awaitsFirstAttempt;
}

/** The newest is read alone first: it is revoked last, and to read all after each of a hundred would be quadratic. */
async function someNeedsGuard(context: Context, newestFirst: readonly string[]): Promise<boolean> {
  for (const ids of [newestFirst.slice(0, 1), newestFirst.slice(1)]) {
    const { records, unreadable } = await context.records.loadMany('lease', ids);
    if (unreadable > 0 || records.some(needsGuard)) return true;
  }
  return false;
}

async function settleRun(context: Context, run: Run, pace: Pace): Promise<void> {
  if (run.state !== 'ending') return;
  const [liveIds, guardIds] = await Promise.all([
    context.store.members(INDEX.liveOfRun(run.id)),
    context.store.members(INDEX.guardsOfRun(run.id)),
  ]);
  if (await someNeedsGuard(context, liveIds)) return;
  const guards = await context.records.loadMany('guard', guardIds);
  const work: Promise<unknown>[] = guards.records.map((guard) => endGuard(context, guard, pace));
  if (liveIds.length === 0) {
    const now = context.clock.now();
    const ended = { state: 'ended', endedAt: now, dueAt: now + context.policy.limits.retentionMs } as const;
    work.push(
      context.records.update(run, (latest) => (latest.state === 'ending' ? { ...latest, ...ended } : null)),
    );
  }
  await allFinished(work);
}

/** To be called after a lease has moved on: it may be what its run was waiting for. */
export async function settleRunOf(context: Context, lease: Lease, pace: Pace): Promise<void> {
  const run = await context.records.load('run', lease.runId);
  if (run) await settleRun(context, run, pace);
}
