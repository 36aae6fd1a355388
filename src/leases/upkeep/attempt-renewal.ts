import type { Context } from '../context.ts';
import { causeOf } from '../errors.ts';
import type { RenewalAttempt, Term } from '../model/term.ts';
import type { Handle, Keeper } from '../ports/provider.ts';

/**
 * Asks the provider even when the recorded expiry has passed: a replica may have renewed and then
 * died before it could save.
 */
export async function attemptRenewal(
  context: Context,
  lane: string,
  keeper: () => Keeper,
  handle: Handle,
  { ttlMs, expiresAt }: Term,
): Promise<RenewalAttempt> {
  try {
    return await context.gates.pass(lane, () => keeper().renew({ handle, ttlMs, expiresAt }));
  } catch (error) {
    return { outcome: 'failed', cause: causeOf(error) };
  }
}
