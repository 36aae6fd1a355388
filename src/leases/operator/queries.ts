// The operators' lists of runs and leases, filtered and paged, newest first.
import type { Lease, LeaseState } from '../model/lease.ts';
import type { CallerPattern, Run, RunState } from '../model/run.ts';
import type { Policy } from '../ports/policy.ts';
import type { Store } from '../ports/store.ts';
import { INDEX, searchTermsOf } from '../records/indexes.ts';
import type { Records } from '../records/records.ts';
import { type LeaseStatus, loadStatuses } from '../records/status.ts';
import type { Context } from '../replica/context.ts';

/** The most records that one request reads. A filter that rarely matches gets a short page and a cursor. */
const MAX_SCANNED = 5_000;
const SCAN_BATCH_SIZE = 250;

export interface PageQuery {
  /** The `nextCursor` of the previous page. */
  readonly cursor?: string | undefined;
  readonly limit: number;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  /** Null on the last page. */
  readonly nextCursor: string | null;
}

/** Selects runs, or the leases of runs, by the run's caller and labels. */
export interface OwnerFilter extends Partial<CallerPattern> {
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

export interface RunFilter extends OwnerFilter {
  /** Selects the runs that have or had a lease of this role. */
  readonly role?: string | undefined;
}

export interface RunQuery extends PageQuery, RunFilter {
  readonly state?: RunState | undefined;
}

export interface LeaseQuery extends PageQuery, OwnerFilter {
  readonly state?: LeaseState | undefined;
  readonly role?: string | undefined;
  readonly runId?: string | undefined;
  /** The provider's id for the credential, or the value of a public field. */
  readonly searchTerm?: string | undefined;
}

/** A filter that is undefined matches any value. */
function matches<Value>(filter: Value | undefined, actual: Value): boolean {
  return filter === undefined || filter === actual;
}

function matchesOwner(policy: Policy, { identity, claims, labels = {} }: OwnerFilter, run: Run): boolean {
  return (
    policy.matches({ identity: identity ?? run.caller.identity, claims }, run.caller) &&
    Object.entries(labels).every(([name, value]) => run.labels[name] === value)
  );
}

/** Reads an index in batches until one page of matches is found, or `MAX_SCANNED` records have been read. */
async function scanIndex<Item extends { readonly id: string }>(
  store: Store,
  index: string,
  { cursor, limit }: PageQuery,
  loadMatches: (ids: string[]) => Promise<Item[]>,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let before = cursor;
  for (let scanned = 0; scanned < MAX_SCANNED; scanned += SCAN_BATCH_SIZE) {
    const ids = await store.members(index, { before, limit: SCAN_BATCH_SIZE });
    items.push(...(await loadMatches(ids)));
    if (items.length > limit)
      return { items: items.slice(0, limit), nextCursor: items[limit - 1]?.id ?? null };
    if (ids.length < SCAN_BATCH_SIZE) return { items, nextCursor: null };
    before = ids.at(-1);
  }
  return { items, nextCursor: before ?? null };
}

async function hasLeasedRole(records: Records, run: Run, role: string): Promise<boolean> {
  const leases = await records.loadIndex('lease', INDEX.leasesOfRun(run.id));
  return leases.records.some((lease) => lease.role === role);
}

export function listRuns({ store, records, policy }: Context, query: RunQuery): Promise<Page<Run>> {
  const { state, role } = query;
  return scanIndex(store, state === 'active' ? INDEX.activeRuns : INDEX.runs, query, async (ids) => {
    const found: Run[] = [];
    for (const run of (await records.loadMany('run', ids)).records) {
      if (!matches(state, run.state) || !matchesOwner(policy, query, run)) continue;
      if (role === undefined || (await hasLeasedRole(records, run, role))) found.push(run);
    }
    return found;
  });
}

function smallestIndexFor({ runId, searchTerm, state }: LeaseQuery): string {
  if (runId !== undefined) return INDEX.leasesOfRun(runId);
  if (searchTerm !== undefined) return INDEX.leasesBySearchTerm(searchTerm);
  return state === 'stuck' ? INDEX.stuckLeases : INDEX.leases;
}

async function filterByOwner(
  { records, policy }: Context,
  filter: OwnerFilter,
  leases: Lease[],
): Promise<Lease[]> {
  if (!filter.identity && !filter.claims && !filter.labels) return leases;
  const runIds = new Set(leases.map(({ runId }) => runId));
  const { records: runs } = await records.loadMany('run', [...runIds]);
  const matchingIds = new Set(runs.filter((run) => matchesOwner(policy, filter, run)).map(({ id }) => id));
  return leases.filter(({ runId }) => matchingIds.has(runId));
}

export async function listLeases(context: Context, query: LeaseQuery): Promise<Page<LeaseStatus>> {
  const { state, role, searchTerm } = query;
  const isMatch = (lease: Lease): boolean =>
    matches(state, lease.state) &&
    matches(role, lease.role) &&
    (searchTerm === undefined || searchTermsOf(lease).includes(searchTerm));
  const page = await scanIndex(context.store, smallestIndexFor(query), query, async (ids) => {
    const { records: leases } = await context.records.loadMany('lease', ids);
    return filterByOwner(context, query, leases.filter(isMatch));
  });
  return { ...page, items: await loadStatuses(context, page.items) };
}
