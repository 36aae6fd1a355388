import type { Clock } from '../leases/ports/clock.ts';

/** The longest delay that `setTimeout` takes, about 24 days. Node fires a timer with a longer delay at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The host's clock. A callback that is more than 24 days ahead comes early, which every wake-up allows for. */
export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(Math.max(delayMs, 0), MAX_TIMER_MS));
    return () => clearTimeout(timer);
  },
};
