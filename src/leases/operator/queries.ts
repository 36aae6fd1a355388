import type { Context } from '../replica/context.ts';
import { INDEX, namesOf } from '../records/indexes.ts';
import type { Lease, LeaseState } from '../model/lease.ts';
import type { CallerPattern, Run, RunState } from '../model/run.ts';
import { leaseStatuses, type LeaseStatus } from '../records/status.ts';

/** Records that one request looks at. A rare filter gets a short page and a cursor, not a long scan. */
const MAX_SCANNED = 5_000;
const SCAN_BATCH = 250;

export interface PageQuery {
  readonly cursor?: string | undefined;
  readonly limit: number;
}

/** Conditions on who holds something. */
export interface HolderFilter extends Partial<CallerPattern> {
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

export interface RunFilter extends HolderFilter {
  /** It has or had a lease of this role. */
  readonly role?: string | undefined;
}

export interface RunQuery extends PageQuery, RunFilter {
  readonly state?: RunState | undefined;
  /** Looks at every run that is kept, for when none may be missed. */
  readonly isThorough?: boolean;
}

export interface LeaseQuery extends PageQuery, HolderFilter {
  readonly state?: LeaseState | undefined;
  readonly role?: string | undefined;
  readonly runId?: string | undefined;
  /** Its provider's id for it, or the value of one of its public fields. */
  readonly name?: string | undefined;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly nextCursor: string | null;
}

function fits<Value>(wanted: Value | undefined, actual: Value): boolean {
  return wanted === undefined || wanted === actual;
}

function isHeldBy(context: Context, { identity, claims, labels = {} }: HolderFilter, run: Run): boolean {
  return (
    context.policy.matches({ identity: identity ?? run.caller.identity, claims }, run.caller) &&
    Object.entries(labels).every(([name, value]) => run.labels[name] === value)
  );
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

async function hasLeased(context: Context, run: Run, role: string): Promise<boolean> {
  const { records } = await context.records.loadIndex('lease', INDEX.leasesOfRun(run.id));
  return records.some((lease) => lease.role === role);
}

/** Newest first. */
export async function listRuns(context: Context, query: RunQuery): Promise<Page<Run>> {
  const { state, role } = query;
  const isIndexed = state === 'active';
  return scan(context, isIndexed ? INDEX.activeRuns : INDEX.runs, query, async (ids) => {
    const matches: Run[] = [];
    for (const run of (await context.records.loadMany('run', ids)).records) {
      if (!fits(state, run.state) || !isHeldBy(context, query, run)) continue;
      if (role === undefined || (await hasLeased(context, run, role))) matches.push(run);
    }
    return matches;
  });
}

async function narrowestIndex(context: Context, { runId, name, state }: LeaseQuery): Promise<string> {
  if (runId !== undefined) return INDEX.leasesOfRun(runId);
  if (name !== undefined) return INDEX.leasesNamed(name);
  const isIndexed = state === 'stuck';
  return isIndexed ? INDEX.stuckLeases : INDEX.leases;
}

async function heldBy(context: Context, filter: HolderFilter, leases: Lease[]): Promise<Lease[]> {
  if (!filter.identity && !filter.claims && !filter.labels) return leases;
  const { records: runs } = await context.records.loadMany('run', [
    ...new Set(leases.map(({ runId }) => runId)),
  ]);
  const holders = new Set(runs.filter((run) => isHeldBy(context, filter, run)).map(({ id }) => id));
  return leases.filter(({ runId }) => holders.has(runId));
}

/** Newest first. */
export async function listLeases(context: Context, query: LeaseQuery): Promise<Page<LeaseStatus>> {
  const { state, role, name } = query;
  const isMatch = (lease: Lease): boolean =>
    fits(state, lease.state) &&
    fits(role, lease.role) &&
    (name === undefined || namesOf(lease).includes(name));
  const page = await scan(context, await narrowestIndex(context, query), query, async (ids) =>
    heldBy(context, query, (await context.records.loadMany('lease', ids)).records.filter(isMatch)),
  );
  return { ...page, items: await leaseStatuses(context, page.items) };
}
