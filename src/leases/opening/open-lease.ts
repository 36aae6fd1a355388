import type { Context } from '../replica/context.ts';
import { mountLane } from '../records/indexes.ts';
import { BrokerError, causeOf, hasCode } from '../ports/errors.ts';
import type { Idempotency } from '../model/lease.ts';
import { isLive } from '../model/run.ts';
import type { OperationResult } from '../ports/observer.ts';
import type { AdmittedRole } from '../ports/policy.ts';
import type { Params } from '../ports/provider.ts';
import { requireNamedRole, type RunAccess, runEnded } from '../runs/access.ts';
import { admittedRole, countRequest } from '../runs/admission.ts';
import { within } from '../replica/waiting.ts';
import { failIntent, mintAndDeliver } from './deliver.ts';
import { idempotencyOf, replay } from './idempotency.ts';
import { newIntent, saveIntent } from './intent.ts';
import type { OpenedLease } from './secret.ts';

export interface OpenRequest {
  readonly role: string;
  readonly params: Params;
  readonly idempotencyKey?: string | undefined;
  /** Another process than the caller ends the run. */
  readonly isJoined?: boolean | undefined;
  /** True once the caller has hung up. */
  callerGone(): boolean;
}

async function roleToOpen(context: Context, access: RunAccess, name: string): Promise<AdmittedRole> {
  const { run } = access;
  if (!isLive(run, context.clock.now())) throw runEnded(run);
  await countRequest(context, run.caller);
  requireNamedRole(access, name);
  return admittedRole(context, run.caller, name);
}

async function open(
  context: Context,
  access: RunAccess,
  request: OpenRequest,
  onSettling: () => void,
): Promise<OpenedLease> {
  const askedAt = context.clock.now();
  const role = await roleToOpen(context, access, request.role);
  const announced = (opened: OpenedLease, isRepeat: boolean): OpenedLease => {
    const tookMs = context.clock.now() - askedAt;
    context.observe({
      type: 'delivery',
      lease: opened.lease,
      run: access.run,
      rule: role.rule,
      isRepeat,
      tookMs,
    });
    return opened;
  };
  const params = role.source.acceptParams(request.params);
  const { idempotencyKey: key } = request;
  const idempotency = key === undefined ? null : idempotencyOf(context, access, key, role.name, params);
  const draft = newIntent(context, access.run, role, idempotency);
  // Refused here, an open costs the store nothing.
  context.gates.requireRoom(mountLane(draft, 'open'));
  const intent = await saveIntent(context, access.run, draft, role).catch((error: unknown) => {
    // The save may have taken effect, and would then block a retry until the intent's deadline.
    if (hasCode(error, 'store_unavailable')) void context.opens.track(failIntent(context, draft, error));
    throw error;
  });
  if (intent === 'keyTaken')
    return announced(await replay(context, access, idempotency as Idempotency), true);

  const opened = await mintAndDeliver(context, {
    access,
    role,
    params,
    intent,
    callerGone: () => request.callerGone(),
    isJoined: request.isJoined ?? false,
    onSettling,
  });
  const { runId, id: leaseId } = intent;
  context.observe({
    type: 'operation',
    operation: 'open',
    result: 'success',
    role: role.name,
    runId,
    leaseId,
  });
  return announced(opened, false);
}

function reportFailure(context: Context, access: RunAccess, role: string, error: unknown): void {
  // A name that a caller made up must not become a metric label, and waiting for a first open is no failure.
  if (!context.policy.roles.has(role) || hasCode(error, 'open_in_progress')) return;
  const result: OperationResult = hasCode(
    error,
    'role_not_allowed',
    'invalid_params',
    'quota_exceeded',
    'rate_limited',
    'lock_held',
    'run_ended',
    'lease_closed',
    'idempotency_key_reused',
  )
    ? 'denied'
    : 'failure';
  context.observe({
    type: 'operation',
    operation: 'open',
    result,
    role,
    runId: access.run.id,
    cause: causeOf(error),
  });
}

/** Checks the policy, saves the intent, mints, commits if the run is still active, and only then delivers. */
export async function openLease(
  context: Context,
  access: RunAccess,
  request: OpenRequest,
): Promise<OpenedLease> {
  let waitedOut = false;
  let isSettling = false;
  const callerGone = (): boolean => waitedOut || request.callerGone();
  const work = open(context, access, { ...request, callerGone }, () => (isSettling = true)).catch(
    (error: unknown) => {
      reportFailure(context, access, request.role, error);
      throw error;
    },
  );
  const { openWaitMs } = context.policy.limits;
  const opened = await within(context.clock, openWaitMs, context.opens.track(work));
  if (opened) return opened;
  // That wait has a known end, and without an idempotency key no caller could come back for the lease.
  if (isSettling) return work;
  waitedOut = true;
  const remedy =
    request.idempotencyKey === undefined
      ? 'Whatever it still yields is revoked. Try again with an Idempotency-Key, which lets a retry collect a slow open.'
      : 'It goes on: repeat the request with the same Idempotency-Key to collect it.';
  throw new BrokerError(
    'provider_unavailable',
    `The open has not finished after ${openWaitMs / 1000} s. ${remedy}`,
  );
}
