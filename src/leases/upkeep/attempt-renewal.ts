import type { Context } from '../replica/context.ts';
import { causeOf } from '../ports/errors.ts';
import type { RenewalAttempt, Term } from '../model/term.ts';
import type { Handle, CredentialOperations } from '../ports/provider.ts';
import { within } from '../replica/waiting.ts';

export interface Renewable {
  readonly kind: 'lease' | 'guard';
  readonly lane: string;
  readonly handle: Handle;
  readonly term: Term;
  readonly dueAt: number | null;
}

const MIN_PATIENCE_MS = 250;
const MAX_CALLS = 4;

/**
 * Asks the provider even when the recorded expiry has passed: a replica may have renewed and then died
 * before it could save. A call that takes half of the remaining life gets another beside it, since one
 * lost request must not cost the credential, and a slow one may yet succeed.
 */
export async function attemptRenewal(
  context: Context,
  keeper: () => CredentialOperations,
  { kind, lane, handle, term: { ttlMs, expiresAt }, dueAt }: Renewable,
): Promise<RenewalAttempt> {
  const lateMs = context.clock.now() - (dueAt ?? Infinity);
  context.gates.noteLateness(lane, lateMs);
  if (lateMs >= 0) context.observe({ type: 'renewal_begun', kind, lateMs });
  const call = (): Promise<RenewalAttempt> =>
    context.gates
      .pass(lane, () => keeper().renew({ handle, ttlMs, expiresAt }))
      .catch((error: unknown) => ({ outcome: 'failed', cause: causeOf(error) }));

  const calls = [call()];
  while (calls.length < MAX_CALLS) {
    const patienceMs = (expiresAt - context.clock.now()) / 2;
    if (patienceMs < MIN_PATIENCE_MS) break;
    const attempt = await within(context.clock, patienceMs, Promise.race(calls));
    if (attempt) return attempt;
    calls.push(call());
  }
  return Promise.race(calls);
}
