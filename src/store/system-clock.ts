import type { Clock } from '../leases/ports/clock.ts';

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** A callback for more than 24 days ahead comes early, which every wake-up allows for. */
export const after: Clock['after'] = (delayMs, callback) => {
  const timer = setTimeout(callback, Math.min(Math.max(delayMs, 0), MAX_TIMER_MS));
  return () => clearTimeout(timer);
};

export const systemClock: Clock = { now: () => Date.now(), after };
