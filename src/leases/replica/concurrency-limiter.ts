import type { Clock } from '../ports/clock.ts';
import { BrokerError } from '../ports/errors.ts';

/** The most provider calls that one replica has in flight in one lane. */
export const LANE_CONCURRENCY = 32;

/** The most calls that may wait for a free slot in one lane, and the longest that a call waits. */
export const MAX_WAITING = 1_000;
const MAX_WAIT_MS = 5_000;

/** A lane is behind once a call in the lane starts this late. The lane then counts as behind for this long. */
const BEHIND_MS = 1_000;

interface Lane {
  running: number;
  /** The callbacks that start the waiting calls, oldest first. */
  readonly waiting: Set<() => void>;
  readonly yieldsTo: readonly string[];
}

function overloadedError(name: string): BrokerError {
  return new BrokerError('overloaded', `Too many calls are waiting in ${name}. Try again shortly.`);
}

/** Limits the provider calls in flight in each lane, so that a slow mount uses up only its own slots. */
export class ConcurrencyLimiter {
  readonly #lanes = new Map<string, Lane>();
  readonly #behindUntil = new Map<string, number>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Records how long after its due time a call in the lane has started. */
  recordLateness(name: string, lateMs: number): void {
    if (lateMs >= BEHIND_MS) this.#behindUntil.set(name, this.#clock.now() + BEHIND_MS);
  }

  /** Throws the code `overloaded` if no further call can wait in the lane. */
  requireRoom(name: string): void {
    if ((this.#lanes.get(name)?.waiting.size ?? 0) >= MAX_WAITING) throw overloadedError(name);
  }

  /**
   * Runs the call once the lane has a free slot. Rejects with the code `overloaded`, without making the call,
   * if no slot becomes free in time. While any lane in `yieldsTo` is behind, this lane has only one slot.
   */
  async run<T>(name: string, call: () => Promise<T>, yieldsTo: readonly string[] = []): Promise<T> {
    const lane = this.#lanes.get(name) ?? { running: 0, waiting: new Set(), yieldsTo };
    this.#lanes.set(name, lane);
    this.#startWaiting(lane);
    if (lane.running < this.#slotsOf(lane)) lane.running += 1;
    else await this.#waitForSlot(name, lane);
    try {
      return await call();
    } finally {
      lane.running -= 1;
      this.#startWaiting(lane);
      if (lane.running === 0) this.#lanes.delete(name);
    }
  }

  #slotsOf({ yieldsTo }: Lane): number {
    const now = this.#clock.now();
    return yieldsTo.some((name) => now < (this.#behindUntil.get(name) ?? 0)) ? 1 : LANE_CONCURRENCY;
  }

  #startWaiting(lane: Lane): void {
    for (const start of lane.waiting) {
      if (lane.running >= this.#slotsOf(lane)) return;
      lane.running += 1;
      start();
    }
  }

  #waitForSlot(name: string, lane: Lane): Promise<void> {
    this.requireRoom(name);
    return new Promise((resolve, reject) => {
      const start = (): void => {
        lane.waiting.delete(start);
        cancelTimeout();
        resolve();
      };
      const cancelTimeout = this.#clock.after(MAX_WAIT_MS, () => {
        lane.waiting.delete(start);
        reject(overloadedError(name));
      });
      lane.waiting.add(start);
    });
  }
}
