import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { BrokerError } from '../ports/errors.ts';
import type { Idempotency, Lease } from '../model/lease.ts';
import { FORMAT } from '../model/record.ts';
import { callerNameOf, type Run } from '../model/run.ts';
import type { AdmittedRole, Role } from '../ports/policy.ts';
import { hasRoom, isActive } from '../records/records.ts';
import { runNoLongerActive } from '../runs/access.ts';
import { OPEN_COMMIT_MS, OPEN_PREPARATION_MS } from '../model/timing.ts';
import { newId } from '../model/ids.ts';

/** Leases of one run in any state. It bounds the receipt. */
export const MAX_LEASE_RECORDS_PER_RUN = 10_000;

export function newIntent(
  context: Context,
  run: Run,
  role: AdmittedRole,
  idempotency: Idempotency | null,
): Lease {
  const now = context.clock.now();
  const id = newId('lease', now, context.entropy);
  return {
    format: FORMAT,
    kind: 'lease',
    id,
    version: 0,
    state: 'opening',
    filedAs: undefined,
    runId: run.id,
    account: run.caller.account,
    holder: callerNameOf(run.caller),
    role: role.name,
    provider: role.provider,
    mount: role.source.mount,
    grant: null,
    foreseenHandle: role.source.foreseeHandle?.(id),
    idempotency,
    reason: null,
    lost: false,
    failures: 0,
    lastError: null,
    abandonment: null,
    createdAt: now,
    openedAt: null,
    renewedAt: null,
    closedAt: null,
    endedAt: null,
    dueAt: now + OPEN_PREPARATION_MS + role.source.mintTimeoutMs + OPEN_COMMIT_MS,
  };
}

function overQuota(message: string): BrokerError {
  return new BrokerError('quota_exceeded', message);
}

/** Quotas are checked in the write that takes the place, so they hold across replicas. */
export async function saveIntent(
  context: Context,
  run: Run,
  intent: Lease,
  role: Role,
): Promise<Lease | 'keyTaken'> {
  const { runId, idempotency } = intent;
  const { maxLeasesPerRun } = context.policy.limits;
  const maxOfAccount = context.policy.quotas.get(run.caller.identity)?.maxLeases ?? null;
  const saved = await context.records.save(null, intent, {
    conditions: {
      runEnded: isActive(runId),
      keyTaken: idempotency ? hasRoom(INDEX.holderOfKey(runId, idempotency.keyHash), 1) : undefined,
      runFull: hasRoom(INDEX.liveOfRun(runId), maxLeasesPerRun),
      runSpent: hasRoom(INDEX.leasesOfRun(runId), MAX_LEASE_RECORDS_PER_RUN),
      accountFull:
        maxOfAccount === null ? undefined : hasRoom(INDEX.liveOfAccount(intent.account), maxOfAccount),
      roleFull: role.maxLeases === null ? undefined : hasRoom(INDEX.liveOfRole(role.name), role.maxLeases),
    },
    heartbeat: { id: runId, at: intent.createdAt },
  });
  if (typeof saved !== 'string' || saved === 'keyTaken') return saved;
  switch (saved) {
    case 'runEnded':
      throw await runNoLongerActive(context, runId);
    case 'runFull':
      throw overQuota(
        `The run has ${maxLeasesPerRun} live leases, which is runs.max_leases_per_run. Close one first.`,
      );
    case 'runSpent':
      throw overQuota(`The run has opened ${MAX_LEASE_RECORDS_PER_RUN} leases in all. Begin a new run.`);
    case 'accountFull':
      throw overQuota(
        `This caller has ${maxOfAccount} live leases, which is its identity's max_leases. Close one first.`,
      );
    case 'roleFull':
      throw overQuota(
        `The role "${role.name}" has ${role.maxLeases} live leases, which is its max_leases. ` +
          'Wait until one is closed.',
      );
    case 'conflict':
      throw new RangeError('A new lease id is taken');
  }
}
