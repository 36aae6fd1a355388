import type { Context } from '../replica/context.ts';
import { INDEX } from './indexes.ts';
import type { Guard } from '../model/guard.ts';
import type { Lease } from '../model/lease.ts';
import type { Run } from '../model/run.ts';
import type { SeenRun } from './records.ts';
import { clientRenewAt, earlier } from '../model/timing.ts';

/** A lease with the times that depend on its guard and its run. */
export interface LeaseStatus {
  readonly lease: Lease;
  readonly expiresAt: number | null;
  readonly maxExpiresAt: number | null;
  readonly renewAt: number | null;
}

export interface Receipt extends SeenRun {
  readonly leases: readonly LeaseStatus[];
}

function statusOf(lease: Lease, run: Run | undefined, guard: Guard | undefined, now: number): LeaseStatus {
  const term = lease.grant?.term;
  const revokedAt = lease.state === 'revoked' ? lease.endedAt : null;
  return {
    lease,
    expiresAt: earlier(term?.expiresAt ?? null, guard?.term.expiresAt ?? revokedAt),
    maxExpiresAt: earlier(term?.maxExpiresAt ?? null, guard?.term.maxExpiresAt ?? null),
    renewAt: run && lease.state === 'active' ? clientRenewAt(lease.dueAt, run.heartbeatTimeoutMs, now) : null,
  };
}

/** `known` saves a read where the caller has the run already. */
export async function leaseStatuses(
  context: Context,
  leases: readonly Lease[],
  known?: Run,
): Promise<LeaseStatus[]> {
  const active = leases.filter((lease) => lease.state === 'active');
  const guardIds = new Set(active.flatMap((lease) => lease.grant?.guardId ?? []));
  const runIds = new Set(active.map((lease) => lease.runId).filter((id) => id !== known?.id));
  const [guards, runs] = await Promise.all([
    context.records.loadMany('guard', [...guardIds]),
    context.records.loadMany('run', [...runIds]),
  ]);
  const now = context.clock.now();
  return leases.map((lease) => {
    const run = lease.runId === known?.id ? known : runs.records.find(({ id }) => id === lease.runId);
    const guardId = lease.state === 'active' ? lease.grant?.guardId : null;
    return statusOf(
      lease,
      run,
      guards.records.find(({ id }) => id === guardId),
      now,
    );
  });
}

export async function leaseStatus(context: Context, lease: Lease, known?: Run): Promise<LeaseStatus> {
  const [status] = await leaseStatuses(context, [lease], known);
  return status as LeaseStatus;
}

/** The status of a lease that was just opened. It reads nothing, so that no failure comes between commit and delivery. */
export function freshStatus(context: Context, lease: Lease, run: Run, guard: Guard | undefined): LeaseStatus {
  return statusOf(lease, run, guard, context.clock.now());
}

export async function loadReceipt(context: Context, runId: string): Promise<Receipt | undefined> {
  // The run is read first: if it has ended, the leases that are read after it are final.
  const seen = await context.records.loadSeenRun(runId);
  if (!seen) return undefined;
  const { records: leases } = await context.records.loadIndex('lease', INDEX.leasesOfRun(runId));
  return { leases: await leaseStatuses(context, leases, seen.run), ...seen };
}
