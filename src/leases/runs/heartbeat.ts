// Heartbeats keep a run alive. A run ends when its heartbeats stop for a whole timeout, or when its deadline passes.
import type { ActiveLease, Lease } from '../model/lease.ts';
import { isLive, type Run } from '../model/run.ts';
import { runEndedError } from '../ports/errors.ts';
import { INDEX } from '../records/indexes.ts';
import type { RunWithHeartbeat } from '../records/records.ts';
import type { Context } from '../replica/context.ts';
import { asEnding, closeRunLeases, markEnding } from './end-run.ts';

/** The most extra timeouts between two heartbeats. Without a limit, a crash loop would keep a dead run alive. */
const MAX_GRACES = 3;

/** What a heartbeat's reply tells the client about the run's leases. */
export interface HeartbeatReport {
  readonly activeIds: readonly string[];
  readonly lost: readonly Lease[];
  /** The active leases whose renewals have reached the provider's maximum TTL. */
  readonly nearingMax: readonly ActiveLease[];
}

/** Once this resolves, the run cannot time out for one whole heartbeat timeout. Rejects if the run is over. */
export async function recordHeartbeat(
  { store, clock, runCache }: Pick<Context, 'store' | 'clock' | 'runCache'>,
  run: Run,
): Promise<void> {
  const now = clock.now();
  if (!isLive(run, now)) throw runEndedError(run);
  const wasActive = await store.recordHeartbeat({ id: run.id, at: now }, 'active');
  if (!wasActive) throw await runCache.evictAndGetError(run.id);
}

/** Records a heartbeat, and reports on the run's leases. */
export async function answerHeartbeat(context: Context, run: Run): Promise<HeartbeatReport> {
  // The active leases are read first, so no lease disappears from the report unexplained. A lease that is lost
  // after this read is in the second read. A run that ends after this read makes the heartbeat fail.
  const activeIds = await context.store.members(INDEX.activeLeasesOfRun(run.id));
  const [{ records: reported }] = await Promise.all([
    context.records.loadIndex('lease', INDEX.leasesToReport(run.id)),
    recordHeartbeat(context, run),
  ]);
  const lost = reported.filter((lease) => lease.lost);
  return {
    activeIds: activeIds.filter((id) => !lost.some((lease) => lease.id === id)).toReversed(),
    lost,
    nearingMax: reported.filter((lease) => lease.state === 'active'),
  };
}

/**
 * The silent run with one more heartbeat timeout, counted from the end of the broker's last outage.
 * Null if the broker has been reachable for a whole timeout, or if the run has used up its extra timeouts.
 */
function withGrace({ run, seenAt }: RunWithHeartbeat, outageEndedAt: number, now: number): Run | null {
  const graceEndsAt = outageEndedAt + run.heartbeatTimeoutMs;
  const count = run.grace?.seenAt === seenAt ? run.grace.count : 0;
  if (graceEndsAt <= now || count >= MAX_GRACES) return null;
  return { ...run, grace: { seenAt, count: count + 1 }, dueAt: Math.min(graceEndsAt, run.deadline) };
}

/** Ends an active run that has passed its deadline or its heartbeat timeout. Otherwise schedules the next check. */
export async function handleDueActiveRun(context: Context, loaded: RunWithHeartbeat): Promise<void> {
  const { records, clock } = context;
  const { run, seenAt } = loaded;
  if (clock.now() >= run.deadline) {
    await closeRunLeases(context, await markEnding(context, run, 'deadline'), 'queued');
    return;
  }
  const timeoutAt = seenAt + run.heartbeatTimeoutMs;
  if (clock.now() < timeoutAt) {
    await records.save(run, { ...run, dueAt: Math.min(timeoutAt, run.deadline) });
    return;
  }

  const outageEndedAt = await context.outageDetector.lastOutageEnd();
  // This replica accepts no heartbeats. The run stays due, and a replica that does accept heartbeats decides.
  if (outageEndedAt === null) return;
  const now = clock.now();
  const next = withGrace(loaded, outageEndedAt, now) ?? asEnding(run, 'heartbeat_timeout', now);
  // A heartbeat changes no version, so a heartbeat that arrived since the run was read needs its own condition.
  const saved = await records.save(run, next, {
    conditions: { newHeartbeat: { kind: 'seenAt', id: run.id, seenAt } },
  });
  if (typeof saved !== 'string' && saved.state === 'ending') await closeRunLeases(context, saved, 'queued');
}
