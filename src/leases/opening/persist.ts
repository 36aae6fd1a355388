import type { Context } from '../replica/context.ts';
import { hasCode } from '../ports/errors.ts';
import { sleep } from '../replica/waiting.ts';

const RETRY_MS = 500;
const PATIENCE_MS = 10 * 60_000;
const ATTEMPTS_WHILE_STOPPING = 5;

/**
 * Repeats a write through an outage of the store, because only this replica knows how its open went.
 * `write` must allow for the previous attempt having taken effect.
 */
export async function persist<T>(context: Context, write: () => Promise<T>): Promise<T> {
  const giveUpAt = context.clock.now() + PATIENCE_MS;
  let attemptsWhileStopping = 0;
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (context.opens.draining) attemptsWhileStopping += 1;
      const hasTime = context.clock.now() < giveUpAt && attemptsWhileStopping < ATTEMPTS_WHILE_STOPPING;
      if (!hasCode(error, 'store_unavailable') || !hasTime) throw error;
    }
    await sleep(context.clock, RETRY_MS);
  }
}
