import { setImmediate as nextTurn } from 'node:timers/promises';

interface Timer {
  at: number;
  callback?: () => void;
}

/** Resolves once no promise callback is left to run. Node runs a tick only then, and a tick costs less than a turn. */
function promisesSettled() {
  return new Promise((resolve) => process.nextTick(resolve));
}

/** A clock that moves only when a test advances it, so that hours of a lease's life take milliseconds. */
export class VirtualClock {
  private time = Date.UTC(2030, 0, 1);
  /** Sorted with the next timer last. Timers for the same time fire in the order in which they were set. */
  private readonly timers: Timer[] = [];

  now() {
    return this.time;
  }

  after(delayMs: number, callback: () => void) {
    const timer: Timer = { at: this.time + Math.max(delayMs, 0), callback };
    this.timers.splice(this.timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => void (timer.callback = undefined);
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.after(ms, resolve));
  }

  /** Fires each timer that falls due, and lets the promises that the timer resolves run before the next timer. */
  async advance(ms: number) {
    const until = this.time + ms;
    await nextTurn();
    while (this.timers.length > 0 && this.timers.at(-1)!.at <= until) {
      const { at, callback } = this.timers.pop()!;
      if (!callback) continue;
      this.time = at;
      callback();
      await promisesSettled();
    }
    this.time = until;
  }
}
