import { type Context, providerNamed } from '../replica/context.ts';
import { guardLane, mountLane } from '../records/indexes.ts';
import { BrokerError } from '../ports/errors.ts';
import { obtainGuard } from '../guards/obtain-guard.ts';
import { renewGuard } from '../guards/renew-guard.ts';
import type { Guard } from '../model/guard.ts';
import type { Grant, Lease } from '../model/lease.ts';
import { firstTerm } from '../model/term.ts';
import type { AdmittedRole } from '../ports/policy.ts';
import { type Minted, type Params, ProviderError } from '../ports/provider.ts';
import type { RunAccess } from '../runs/access.ts';
import { OPEN_PREPARATION_MS } from '../model/timing.ts';
import { persist } from './persist.ts';
import { publicFieldsOf, type Secret, secretFor } from './secret.ts';

/** An open whose intent is saved. */
export interface Opening {
  readonly access: RunAccess;
  readonly role: AdmittedRole;
  readonly params: Params;
  readonly intent: Lease;
  readonly isJoined: boolean;
  /** True once nobody is left to take the reply. */
  callerGone(): boolean;
  /** Called when all that is left is to wait for the credential to work. */
  onSettling(): void;
}

export interface MintResult {
  readonly grant: Grant;
  /** The guard that the credential dies with, as it stood before the mint. */
  readonly guard: Guard | undefined;
  /** Text in its place says why the credential must not be delivered. */
  readonly secret: Secret | string;
}

/** With an idempotency key, the caller can come back for its lease. */
export function isUnwanted(opening: Opening): boolean {
  return opening.intent.idempotency === null && opening.callerGone();
}

/** A provider denies a dead guard in the same words as a path that the guard may not reach. */
async function blameGuard(context: Context, guard: Guard | undefined, error: unknown): Promise<unknown> {
  if (!guard || !(error instanceof ProviderError) || error.failure !== 'denied') return error;
  if ((await renewGuard(context, guard))?.state === 'active') return error;
  return new ProviderError('unavailable', "The run's guard is gone. The next open makes a new one.");
}

function keepBusy(context: Context, guard: Guard, until: number): Promise<unknown> {
  return persist(context, () =>
    context.records.update(guard, (latest) => ({
      ...latest,
      busyUntil: Math.max(latest.busyUntil ?? 0, until),
    })),
  );
}

function resultOf(
  minted: Minted,
  mintedUnder: Guard | undefined,
  { role, access, isJoined }: Opening,
  now: number,
): MintResult {
  const renewable = minted.renewable && minted.expiry !== null;
  const guard = minted.guarded ? mintedUnder : undefined;
  return {
    guard,
    grant: {
      handle: minted.handle,
      renewable,
      revocable: minted.revocable,
      guardId: guard?.id ?? null,
      term: minted.expiry && firstTerm(minted.expiry, renewable, now),
      tokenFacts: minted.tokenFacts ?? null,
      holdMs: minted.lock ? access.run.heartbeatTimeoutMs : undefined,
      outlastsRun: (minted.lock && isJoined) || undefined,
      confirmEveryMs: minted.lock?.checkEveryMs,
      settlesAt: minted.settleMs && now + minted.settleMs,
      providerId: minted.providerId,
      publicFields: minted.rejection ? undefined : publicFieldsOf(minted.data, role),
    },
    secret: minted.rejection ?? secretFor(minted.data, role),
  };
}

async function mintNow(context: Context, opening: Opening): Promise<MintResult> {
  const { access, role, params, intent } = opening;
  const hasGuards = providerNamed(context, role.provider).guards !== undefined;
  const usable = hasGuards ? await obtainGuard(context, access, role.provider) : undefined;
  // A mint that starts any later could outlast its intent, and its guard be revoked under it.
  if (context.clock.now() > intent.createdAt + OPEN_PREPARATION_MS) {
    throw new BrokerError('overloaded', 'The open waited too long for its turn. Try again.');
  }
  const guard = usable ? { secret: usable.secret, handle: usable.guard.handle } : null;
  const overBy = context.clock.now() + role.source.mintTimeoutMs;
  let minted: Minted;
  try {
    minted = await role.source.mint({ leaseId: intent.id, run: access.run, params, guard });
  } catch (error) {
    context.knownGuards.forget(intent);
    if (usable && error instanceof ProviderError && error.unanswered)
      await keepBusy(context, usable.guard, overBy);
    throw await blameGuard(context, usable?.guard, error);
  }
  return resultOf(minted, usable?.guard, opening, context.clock.now());
}

/** Opens give way to the renewals that compete with them for the provider. */
export function mint(context: Context, opening: Opening): Promise<MintResult> {
  const { intent } = opening;
  const renewals = [mountLane(intent, 'renew'), guardLane({ provider: intent.provider, state: 'active' })];
  return context.gates.pass(mountLane(intent, 'open'), () => mintNow(context, opening), renewals);
}
