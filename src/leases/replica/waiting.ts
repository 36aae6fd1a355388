import { REQUEST_WAIT_MS } from '../model/timing.ts';
import type { Clock } from '../ports/clock.ts';
import { hasCode } from '../ports/errors.ts';
import type { Tasks } from './tasks.ts';

const OUTAGE_RETRY_MS = 500;
const MAX_OUTAGE_MS = 10 * 60_000;
const MAX_ATTEMPTS_WHILE_STOPPING = 5;

export function sleep(clock: Clock, delayMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(delayMs, resolve));
}

/** Resolves to the work's result, or to undefined after `limitMs`. The work is not cancelled. */
export async function within<T>(clock: Clock, limitMs: number, work: Promise<T>): Promise<T | undefined> {
  let cancel: (() => void) | undefined;
  const limit = new Promise<undefined>((resolve) => {
    cancel = clock.after(limitMs, () => resolve(undefined));
  });
  try {
    return await Promise.race([work, limit]);
  } finally {
    cancel?.();
  }
}

/** Does the work now, and again at each interval after the work has finished. The returned function stops that. */
export function repeat(clock: Clock, intervalMs: number, work: () => Promise<unknown>): () => void {
  let isStopped = false;
  let cancelTimer: (() => void) | undefined;
  const scheduleNext = (): void => {
    if (!isStopped) cancelTimer = clock.after(intervalMs, run);
  };
  // A failure needs no handling, because the next turn tries again.
  const run = (): void => void work().then(scheduleNext, scheduleNext);
  run();
  return () => {
    isStopped = true;
    cancelTimer?.();
  };
}

/** Waits for the work for as long as a request may wait. After that the work goes on in the background. */
export function waitBriefly<T>(
  { clock, tasks }: { readonly clock: Clock; readonly tasks: Tasks },
  work: Promise<T>,
): Promise<T | undefined> {
  return within(clock, REQUEST_WAIT_MS, tasks.track(work));
}

/** Like `Promise.all`, but rejects only after all of the work has finished. */
export async function allFinished(work: readonly Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) {
    if (result.status === 'rejected') throw result.reason;
  }
}

/**
 * Repeats a store operation for as long as the store is down, up to 10 minutes. An open needs this after its mint,
 * when only this replica knows what the provider made. A failed write may have taken effect, so `operation`
 * must be safe to repeat.
 */
export async function retryThroughOutage<T>(
  { clock, opens }: { readonly clock: Clock; readonly opens: Tasks },
  operation: () => Promise<T>,
): Promise<T> {
  const giveUpAt = clock.now() + MAX_OUTAGE_MS;
  let attemptsWhileStopping = 0;
  for (;;) {
    try {
      return await operation();
    } catch (error) {
      if (opens.isDraining) attemptsWhileStopping += 1;
      const hasTime = clock.now() < giveUpAt && attemptsWhileStopping < MAX_ATTEMPTS_WHILE_STOPPING;
      if (!hasCode(error, 'store_unavailable') || !hasTime) throw error;
    }
    await sleep(clock, OUTAGE_RETRY_MS);
  }
}
