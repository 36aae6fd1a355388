import type { Context } from '../replica/context.ts';
import {
  KINDS_OF_WORK,
  leaseCounter,
  partsOfLane,
  PENDING_REVOCATIONS,
  roleOfCounter,
  runCounter,
} from '../records/indexes.ts';
import { LEASE_STATES, type LeaseState } from '../model/lease.ts';
import { RUN_STATES, type RunState } from '../model/run.ts';

/** Counts over all replicas, with a zero for each configured role, state and kind of work that has nothing. */
export interface Stats {
  readonly takenAt: number;
  readonly runs: readonly { readonly state: RunState; readonly count: number }[];
  readonly leases: readonly { readonly role: string; readonly state: LeaseState; readonly count: number }[];
  readonly overdue: readonly { readonly work: string; readonly count: number }[];
  /** Leases and guards that still have work ahead, by provider. */
  readonly recordsOfProvider: ReadonlyMap<string, number>;
  readonly oldestRevocationAgeMs: number;
}

async function oldestRevocation(context: Context): Promise<number | undefined> {
  return (await context.store.oldestIn(PENDING_REVOCATIONS))?.since;
}

/** It reads counters and one record, so its cost does not grow with their number. */
export async function collectStats(context: Context): Promise<Stats> {
  const { store, clock, policy } = context;
  const now = clock.now();
  const [counters, loads, revokingSince] = await Promise.all([
    store.counters(),
    store.lanes(now),
    oldestRevocation(context),
  ]);
  const storedRoles = [...counters.keys()].flatMap((counter) => roleOfCounter(counter) ?? []);
  const roles = new Set([...policy.roles.keys(), ...storedRoles]);
  const overdue = new Map<string, number>(KINDS_OF_WORK.map((work) => [work, 0]));
  const recordsOfProvider = new Map<string, number>();
  for (const load of loads) {
    const { provider, work = '' } = partsOfLane(load.lane);
    overdue.set(work, (overdue.get(work) ?? 0) + load.overdue);
    if (provider) recordsOfProvider.set(provider, (recordsOfProvider.get(provider) ?? 0) + load.records);
  }
  return {
    takenAt: now,
    runs: RUN_STATES.map((state) => ({ state, count: counters.get(runCounter(state)) ?? 0 })),
    leases: [...roles].flatMap((role) =>
      LEASE_STATES.map((state) => ({ role, state, count: counters.get(leaseCounter(role, state)) ?? 0 })),
    ),
    overdue: [...overdue].map(([work, count]) => ({ work, count })),
    recordsOfProvider,
    oldestRevocationAgeMs: Math.max(now - (revokingSince ?? now), 0),
  };
}
