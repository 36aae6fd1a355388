import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import type { Lease } from '../model/lease.ts';
import { isLive, type Run } from '../model/run.ts';
import { runEnded, runNoLongerActive } from './access.ts';

export interface HeartbeatReport {
  readonly activeIds: readonly string[];
  readonly lost: readonly Lease[];
  /** Active leases whose renewal has met the provider's maximum. */
  readonly nearingMax: readonly Lease[];
}

/** Once this resolves, the run is safe from a heartbeat timeout for the whole of that timeout. */
export async function noteHeartbeat(context: Context, run: Run): Promise<void> {
  const now = context.clock.now();
  if (!isLive(run, now)) throw runEnded(run);
  const wasActive = await context.store.recordHeartbeat({ id: run.id, at: now }, 'active');
  if (!wasActive) throw await runNoLongerActive(context, run.id);
}

export async function heartbeat(context: Context, run: Run): Promise<HeartbeatReport> {
  // Read in this order, a lease that is lost meanwhile is in both lists and never in neither,
  // and one that the run's end has closed makes the heartbeat fail.
  const activeIds = await context.store.members(INDEX.activeOfRun(run.id));
  const [{ records: notices }] = await Promise.all([
    context.records.loadIndex('lease', INDEX.noticesOfRun(run.id)),
    noteHeartbeat(context, run),
  ]);
  const lost = notices.filter((lease) => lease.lost);
  return {
    activeIds: activeIds.filter((id) => !lost.some((lease) => lease.id === id)).toReversed(),
    lost,
    nearingMax: notices.filter((lease) => lease.state === 'active'),
  };
}
