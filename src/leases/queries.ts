import type { Context } from './context.ts';
import { INDEX, leaseCounter, roleOfCounter, runCounter } from './entries.ts';
import { LEASE_STATES, type LeaseState } from './model/lease.ts';
import { RUN_STATES, type Run, type RunState } from './model/run.ts';
import { leaseStatuses, type LeaseStatus } from './status.ts';

/** Records that one request looks at. A rare filter gets a short page and a cursor, not a long scan. */
const MAX_SCANNED = 5_000;
const SCAN_BATCH = 250;

export interface PageQuery {
  readonly cursor?: string | undefined;
  readonly limit: number;
}

export interface RunQuery extends PageQuery {
  readonly state?: RunState | undefined;
  readonly identity?: string | undefined;
}

export interface LeaseQuery extends PageQuery {
  readonly state?: LeaseState | undefined;
  readonly role?: string | undefined;
  readonly runId?: string | undefined;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly nextCursor: string | null;
}

export interface Census {
  readonly runs: readonly { readonly state: RunState; readonly count: number }[];
  readonly leases: readonly { readonly role: string; readonly state: LeaseState; readonly count: number }[];
}

function fits<Value>(wanted: Value | undefined, actual: Value): boolean {
  return wanted === undefined || wanted === actual;
}

async function scan<Item extends { readonly id: string }>(
  context: Context,
  index: string,
  { cursor, limit }: PageQuery,
  loadMatches: (ids: string[]) => Promise<Item[]>,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let before = cursor;
  for (let scanned = 0; scanned < MAX_SCANNED; scanned += SCAN_BATCH) {
    const ids = await context.store.members(index, { before, limit: SCAN_BATCH });
    items.push(...(await loadMatches(ids)));
    if (items.length > limit)
      return { items: items.slice(0, limit), nextCursor: items[limit - 1]?.id ?? null };
    if (ids.length < SCAN_BATCH) return { items, nextCursor: null };
    before = ids.at(-1);
  }
  return { items, nextCursor: before ?? null };
}

/** Newest first. */
export function listRuns(context: Context, query: RunQuery): Promise<Page<Run>> {
  return scan(context, INDEX.runs, query, async (ids) => {
    const { records } = await context.records.loadMany('run', ids);
    return records.filter((run) => fits(query.state, run.state) && fits(query.identity, run.caller.identity));
  });
}

/** Newest first. */
export async function listLeases(context: Context, query: LeaseQuery): Promise<Page<LeaseStatus>> {
  const index = query.runId === undefined ? INDEX.leases : INDEX.leasesOfRun(query.runId);
  const page = await scan(context, index, query, async (ids) => {
    const { records } = await context.records.loadMany('lease', ids);
    return records.filter((lease) => fits(query.state, lease.state) && fits(query.role, lease.role));
  });
  return { ...page, items: await leaseStatuses(context, page.items) };
}

/** Counts over all replicas, with a zero for each configured role and state that has nothing. */
export async function takeCensus(context: Context): Promise<Census> {
  const counters = await context.store.counters();
  const storedRoles = [...counters.keys()].flatMap((counter) => roleOfCounter(counter) ?? []);
  const roles = new Set([...context.policy.roles.keys(), ...storedRoles]);
  return {
    runs: RUN_STATES.map((state) => ({ state, count: counters.get(runCounter(state)) ?? 0 })),
    leases: [...roles].flatMap((role) =>
      LEASE_STATES.map((state) => ({ role, state, count: counters.get(leaseCounter(role, state)) ?? 0 })),
    ),
  };
}
