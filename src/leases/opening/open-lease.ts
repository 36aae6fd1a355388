import type { Context } from '../context.ts';
import { mountLane } from '../entries.ts';
import { BrokerError, causeOf, hasCode } from '../errors.ts';
import type { Guard } from '../model/guard.ts';
import { cutShort, type Idempotency, type Lease, type UndeliveredReason } from '../model/lease.ts';
import { isLive } from '../model/run.ts';
import type { OperationResult } from '../ports/observer.ts';
import type { AdmittedRole } from '../ports/policy.ts';
import { type Params, ProviderError } from '../ports/provider.ts';
import { requireNamedRole, type RunAccess, runEnded, runNoLongerActive } from '../runs/access.ts';
import { admittedRole, countRequest } from '../runs/admission.ts';
import { settleRunOf } from '../runs/end-run.ts';
import { freshStatus } from '../status.ts';
import { sleep, within } from '../support/waiting.ts';
import { closeLease } from '../upkeep/revocation.ts';
import { idempotencyOf, leaseClosed, replay } from './idempotency.ts';
import { newIntent, saveIntent } from './intent.ts';
import { isUnwanted, mint, type MintResult, type Opening } from './mint.ts';
import { persist } from './persist.ts';
import { recordMint } from './record-mint.ts';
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

/** How long a request that got no answer is given to arrive, before what it may have made is revoked. */
const STRAY_REQUEST_MS = 5_000;

const CODE_OF_FAILURE = {
  unavailable: 'provider_unavailable',
  denied: 'provider_refused',
  refused: 'provider_refused',
  bad_params: 'invalid_params',
  held: 'lock_held',
} as const;

async function roleToOpen(context: Context, access: RunAccess, name: string): Promise<AdmittedRole> {
  const { run } = access;
  if (!isLive(run, context.clock.now())) throw runEnded(run);
  await countRequest(context, run.caller);
  requireNamedRole(access, name);
  return admittedRole(context, run.caller, name);
}

/** Frees the quota and the idempotency key of an open that minted nothing. */
async function failIntent(context: Context, intent: Lease, error: unknown): Promise<void> {
  const reason: UndeliveredReason = error instanceof ProviderError ? 'provider_error' : 'open_interrupted';
  const mayHaveMinted = error instanceof ProviderError ? error.unanswered : !(error instanceof BrokerError);
  await persist(context, async () => {
    const current = await context.records.load('lease', intent.id);
    if (current?.state !== 'opening') return;
    const now = context.clock.now();
    const mayHaveMintedBy = mayHaveMinted ? now + STRAY_REQUEST_MS : null;
    await context.records.save(
      current,
      cutShort(current, { reason, lastError: causeOf(error) }, now, mayHaveMintedBy),
    );
  });
  await settleRunOf(context, intent, 'queued');
}

async function whyUndelivered(context: Context, lease: Lease, result: MintResult): Promise<BrokerError> {
  if (typeof result.secret === 'string') return new BrokerError('provider_refused', result.secret);
  const run = await context.records.load('run', lease.runId);
  if (!run || !isLive(run, context.clock.now())) return runNoLongerActive(context, lease.runId);
  if (lease.openedAt !== null) return leaseClosed(lease);
  return new BrokerError(
    'provider_unavailable',
    `The credential was not delivered (${lease.reason}). Try again.`,
  );
}

/** A slow mint outlasts a renewal of its guard. The older expiry will do if the store is away. */
async function latestGuard(context: Context, guard: Guard | undefined): Promise<Guard | undefined> {
  if (!guard || context.clock.now() < (guard.dueAt ?? 0)) return guard;
  return (await context.records.load('guard', guard.id).catch(() => undefined)) ?? guard;
}

/** The lease is on record meanwhile, and is renewed, or closed if its run ends. */
async function settled(context: Context, opening: Opening, lease: Lease): Promise<Lease> {
  const settlesAt = lease.state === 'active' ? lease.grant?.settlesAt : undefined;
  if (!settlesAt) return lease;
  opening.onSettling();
  await sleep(context.clock, settlesAt - context.clock.now());
  return (await persist(context, () => context.records.load('lease', lease.id))) ?? lease;
}

async function mintAndDeliver(context: Context, opening: Opening): Promise<OpenedLease> {
  let result: MintResult;
  try {
    result = await mint(context, opening);
  } catch (error) {
    const cleanUp = context.opens.track(failIntent(context, opening.intent, error));
    if (!hasCode(error, 'store_unavailable')) await cleanUp;
    throw error instanceof ProviderError
      ? new BrokerError(CODE_OF_FAILURE[error.failure], error.message, undefined, error.advice)
      : error;
  }
  const lease = await settled(context, opening, await recordMint(context, opening, result));
  const guard = await latestGuard(context, result.guard);
  if (lease.state === 'active' && typeof result.secret !== 'string' && !isUnwanted(opening)) {
    return { secret: result.secret, ...freshStatus(context, lease, opening.access.run, guard) };
  }
  const current = await closeLease(context, lease, { reason: 'caller_gone', lost: false }, 'at_once');
  await settleRunOf(context, current, 'at_once');
  throw await whyUndelivered(context, current, result);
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
