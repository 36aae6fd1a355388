import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { BrokerError } from '../ports/errors.ts';
import { FORMAT } from '../model/record.ts';
import type { Caller, Run } from '../model/run.ts';
import { refusalByBlock } from '../operator/blocks.ts';
import type { Condition } from '../ports/store.ts';
import { hasRoom } from '../records/records.ts';
import { MIN_HEARTBEAT_TIMEOUT_MS } from '../model/timing.ts';
import { jobRecordId, newId, newToken } from '../model/ids.ts';
import type { RunAccess } from './access.ts';
import { admittedRole, countRequest, requireSomeRole } from './admission.ts';
import { refuseFurtherOpens } from './end-run.ts';

export interface BeginRequest {
  readonly heartbeatTimeoutMs?: number | undefined;
  readonly roles?: readonly string[] | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

async function saveRun(context: Context, run: Run, unblocked?: Condition): Promise<Run | 'blocks'> {
  const { identity, account, job } = run.caller;
  const maxRuns = context.policy.quotas.get(identity)?.maxRuns ?? null;
  const unfinished = (job?.keys ?? []).map((key): [string, Condition] => [
    key,
    { kind: 'absent', id: jobRecordId(key) },
  ]);
  const saved = await context.records.save<Run, string>(null, run, {
    conditions: {
      blocks: unblocked,
      ...Object.fromEntries(unfinished),
      full: maxRuns === null ? undefined : hasRoom(INDEX.runsOfAccount(account), maxRuns),
    },
    heartbeat: { id: run.id, at: run.createdAt },
  });
  if (typeof saved !== 'string' || saved === 'blocks') return saved;
  if (saved === 'conflict') throw new RangeError('A new run id is taken');
  if (saved !== 'full')
    throw new BrokerError('job_finished', "The token's job has finished, so it begins no more runs.");
  throw new BrokerError(
    'quota_exceeded',
    `This caller has ${maxRuns} active runs, which is its identity's max_runs. Wait until one has ended.`,
  );
}

/**
 * Most identities have no block, which the write itself can check. Otherwise the blocks are read again after it,
 * and a block looks for runs only after it is saved. So however the two race, the run is either refused or found.
 */
async function saveUnlessBlocked(context: Context, run: Run): Promise<Run> {
  const atOnce = await saveRun(context, run, hasRoom(INDEX.blocksOfIdentity(run.caller.identity), 1));
  if (atOnce !== 'blocks') return atOnce;
  const refusal = await refusalByBlock(context, run.caller);
  if (refusal) throw refusal;
  const saved = (await saveRun(context, run)) as Run;
  const lateRefusal = await refusalByBlock(context, run.caller);
  if (!lateRefusal) return saved;
  await refuseFurtherOpens(context, saved, 'operator');
  throw lateRefusal;
}

export async function beginRun(context: Context, caller: Caller, request: BeginRequest): Promise<RunAccess> {
  const { limits } = context.policy;
  const heartbeatTimeoutMs = request.heartbeatTimeoutMs ?? limits.heartbeatTimeoutMs;
  if (heartbeatTimeoutMs < MIN_HEARTBEAT_TIMEOUT_MS || heartbeatTimeoutMs > limits.maxHeartbeatTimeoutMs) {
    throw new BrokerError(
      'invalid_request',
      `heartbeat_timeout_seconds must be from ${MIN_HEARTBEAT_TIMEOUT_MS / 1000} to ` +
        `${limits.maxHeartbeatTimeoutMs / 1000} on this broker.`,
    );
  }
  await countRequest(context, caller);
  for (const name of request.roles ?? []) admittedRole(context, caller, name);
  if (!request.roles?.length) requireSomeRole(context, caller);

  const now = context.clock.now();
  const id = newId('run', now, context.entropy);
  const token = newToken('run', id, context.entropy);
  const run: Run = {
    format: FORMAT,
    kind: 'run',
    id,
    version: 0,
    state: 'active',
    filedAs: undefined,
    endReason: null,
    tokenHash: context.sealer.digest(token),
    caller,
    roles: request.roles ?? null,
    labels: request.labels ?? {},
    heartbeatTimeoutMs,
    deadline: now + limits.maxDurationMs,
    grace: null,
    createdAt: now,
    endingAt: null,
    endedAt: null,
    dueAt: now + Math.min(heartbeatTimeoutMs, limits.maxDurationMs),
  };
  const saved = await saveUnlessBlocked(context, run);
  const isKept = await context.store.awaitReplication(id, 'active').catch(async (error: unknown) => {
    // Nobody has its token, and each retry's would count against the caller's quota until it timed out.
    await context.records.remove([saved]).catch(() => undefined);
    throw error;
  });
  if (!isKept) throw new BrokerError('store_unavailable', 'The store has lost the new run. Try again.');
  context.knownRuns.set(id, saved);
  return { run: saved, token, roles: run.roles };
}
