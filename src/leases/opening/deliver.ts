// From a saved intent to a secret that may leave, or to the reason why none does.
import type { Context } from '../replica/context.ts';
import { BrokerError, causeOf, hasCode } from '../ports/errors.ts';
import type { Guard } from '../model/guard.ts';
import { cutShort, type Lease, type UndeliveredReason } from '../model/lease.ts';
import { isLive } from '../model/run.ts';
import { ProviderError } from '../ports/provider.ts';
import { runNoLongerActive } from '../runs/access.ts';
import { settleRunOf } from '../runs/end-run.ts';
import { freshStatus } from '../records/status.ts';
import { sleep } from '../replica/waiting.ts';
import { closeLease } from '../upkeep/revocation.ts';
import { leaseClosed } from './idempotency.ts';
import { isUnwanted, mint, type MintResult, type Opening } from './mint.ts';
import { persist } from './persist.ts';
import { recordMint } from './record-mint.ts';
import type { OpenedLease } from './secret.ts';

/** How long a request that got no answer is given to arrive, before what it may have made is revoked. */
const STRAY_REQUEST_MS = 5_000;

const CODE_OF_FAILURE = {
  unavailable: 'provider_unavailable',
  denied: 'provider_refused',
  refused: 'provider_refused',
  bad_params: 'invalid_params',
  held: 'lock_held',
} as const;

/** Frees the quota and the idempotency key of an open that minted nothing. */
export async function failIntent(context: Context, intent: Lease, error: unknown): Promise<void> {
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

export async function mintAndDeliver(context: Context, opening: Opening): Promise<OpenedLease> {
  let result: MintResult;
  try {
    result = await mint(context, opening);
  } catch (error) {
    const cleanUp = context.opens.track(failIntent(context, opening.intent, error));
    if (!hasCode(error, 'store_unavailable')) await cleanUp;
    throw error instanceof ProviderError
      ? new BrokerError(CODE_OF_FAILURE[error.failure], error.message, undefined, error.details)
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
