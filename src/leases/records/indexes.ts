// Where each record is filed. A save unfiles a record by these same rules, so they are part of the
// stored format.
import type { Block } from '../model/block.ts';
import type { Guard } from '../model/guard.ts';
import { isBeingRevoked, isFinal, type Lease } from '../model/lease.ts';
import type { DenialRecord, FinishedJob } from '../model/notes.ts';
import type { Run } from '../model/run.ts';
import type { RecordMeta } from '../ports/store.ts';
import { jobRecordId } from '../model/ids.ts';

export type AnyRecord = Run | Lease | Guard | FinishedJob | DenialRecord | Block;

const SEARCH_BUCKETS = 4_096;

/** FNV-1a. An index for each value would cost more memory than the rest of a lease's indexes together. */
function bucketOf(value: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < value.length; at++) hash = Math.imul(hash ^ value.charCodeAt(at), 0x01000193);
  return (hash >>> 0) % SEARCH_BUCKETS;
}

export const INDEX = {
  runs: 'runs',
  leases: 'leases',
  activeRuns: 'runs:active',
  stuckLeases: 'leases:stuck',
  /** Holds the leases that go by this name, among others. */
  leasesNamed: (name: string): string => `leases:named:${bucketOf(name)}`,
  blocks: 'blocks',
  blocksOfIdentity: (identity: string): string => `identity:${identity}:blocks`,
  denials: 'denials',
  denialsOfAccount: (account: string): string => `account:${account}:denials`,
  runsOfAccount: (account: string): string => `account:${account}:runs`,
  liveOfAccount: (account: string): string => `account:${account}:live`,
  runsOfJob: (jobId: string): string => `${jobId}:runs`,
  liveOfRole: (role: string): string => `role:${role}:live`,
  leasesOfRun: (runId: string): string => `${runId}:leases`,
  liveOfRun: (runId: string): string => `${runId}:live`,
  activeOfRun: (runId: string): string => `${runId}:active`,
  /** Leases that are lost or near their maximum: what a heartbeat has to report. */
  noticesOfRun: (runId: string): string => `${runId}:notices`,
  /** Holds at most one lease, which is how an idempotency key is claimed. */
  holderOfKey: (runId: string, keyHash: string): string => `${runId}:key:${keyHash}`,
  guardsOfRun: (runId: string): string => `${runId}:guards`,
  /** Holds at most one guard: the one to mint under. */
  currentGuard: (runId: string, provider: string): string => `${runId}:guard:${provider}`,
};

/** The leases that are being revoked, by when they were closed. */
export const PENDING_REVOCATIONS = 'revocations';

/** Steps that call no provider. */
const BOOKKEEPING_LANE = 'bookkeeping';

export function mountLane(lease: Lease, work: 'open' | 'renew' | 'revoke'): string {
  return `${lease.provider}/${lease.mount}/${work}`;
}

export function guardLane(guard: Pick<Guard, 'provider' | 'state'>): string {
  return `${guard.provider}/guard-${guard.state === 'active' ? 'renew' : 'revoke'}`;
}

export const KINDS_OF_WORK = ['renew', 'revoke', 'guard-renew', 'guard-revoke', BOOKKEEPING_LANE] as const;

export function partsOfLane(lane: string): { provider: string | undefined; work: string | undefined } {
  const parts = lane.split('/');
  return { provider: parts.length > 1 ? parts[0] : undefined, work: parts.at(-1) };
}

/** What an operator can find a lease by. */
export function namesOf({ grant }: Lease): string[] {
  const names = grant?.publicFields ? Object.values(grant.publicFields) : [];
  return grant?.providerId === undefined ? names : [grant.providerId, ...names];
}

export function runCounter(state: string): string {
  return `runs/${state}`;
}

export function leaseCounter(role: string, state: string): string {
  return `leases/${state}/${role}`;
}

/** The role of a counter that `leaseCounter` named. */
export function roleOfCounter(counter: string): string | undefined {
  const [kind, , role] = counter.split('/');
  return kind === 'leases' ? role : undefined;
}

function runIndexes({ state, filedAs, caller }: Run): string[] {
  const indexes = filedAs === 'active' ? [INDEX.runs, INDEX.activeRuns] : [INDEX.runs];
  if (state !== 'active') return indexes;
  const jobs = caller.job?.keys.map((key) => INDEX.runsOfJob(jobRecordId(key))) ?? [];
  return [...indexes, INDEX.runsOfAccount(caller.account), ...jobs];
}

function leaseIndexes(lease: Lease): string[] {
  const { runId, grant, idempotency } = lease;
  const isActive = lease.state === 'active';
  const nearsMax = isActive && grant?.renewable && typeof grant.term?.maxExpiresAt === 'number';
  const indexes = [INDEX.leases, INDEX.leasesOfRun(runId)];
  if (!isFinal(lease))
    indexes.push(INDEX.liveOfRun(runId), INDEX.liveOfRole(lease.role), INDEX.liveOfAccount(lease.account));
  if (isActive) indexes.push(INDEX.activeOfRun(runId));
  if (lease.lost || nearsMax) indexes.push(INDEX.noticesOfRun(runId));
  if (lease.filedAs === 'stuck') indexes.push(INDEX.stuckLeases);
  for (const name of namesOf(lease)) indexes.push(INDEX.leasesNamed(name));
  // An open that delivered nothing gives its key back, so that a retry can try afresh.
  if (idempotency && (lease.state === 'opening' || lease.openedAt !== null)) {
    indexes.push(INDEX.holderOfKey(runId, idempotency.keyHash));
  }
  return indexes;
}

function leaseLane(lease: Lease): string {
  if (lease.state === 'active') return mountLane(lease, 'renew');
  return isBeingRevoked(lease) ? mountLane(lease, 'revoke') : BOOKKEEPING_LANE;
}

function leaseWait({ filedAs, closedAt, heldUntil }: Lease): RecordMeta['timeIndex'] {
  const isPending = filedAs === 'revoking' || filedAs === 'stuck';
  return isPending && closedAt !== null ? { name: PENDING_REVOCATIONS, since: heldUntil ?? closedAt } : null;
}

function guardIndexes(guard: Guard): string[] {
  const indexes = [INDEX.guardsOfRun(guard.runId)];
  if (guard.sealedSecret !== null) indexes.push(INDEX.currentGuard(guard.runId, guard.provider));
  return indexes;
}

export function metaOf(record: AnyRecord): RecordMeta {
  const { id, version, state, dueAt } = record;
  const entry = (indexes: string[], counter: string | null, lane: string): RecordMeta => ({
    id,
    version,
    state,
    indexes,
    counter,
    timeIndex: record.kind === 'lease' ? leaseWait(record) : null,
    due: dueAt === null ? null : { lane, at: dueAt },
  });
  switch (record.kind) {
    case 'run':
      return entry(runIndexes(record), runCounter(state), BOOKKEEPING_LANE);
    case 'lease':
      return entry(leaseIndexes(record), leaseCounter(record.role, state), leaseLane(record));
    case 'guard':
      return entry(guardIndexes(record), null, guardLane(record));
    case 'job':
      return entry([], null, BOOKKEEPING_LANE);
    case 'block':
      return entry([INDEX.blocks, INDEX.blocksOfIdentity(record.callers.identity)], null, BOOKKEEPING_LANE);
    case 'denial':
      return entry([INDEX.denials, INDEX.denialsOfAccount(record.caller.account)], null, BOOKKEEPING_LANE);
  }
}
