import type { Clock } from '../ports/clock.ts';
import { BrokerError } from '../ports/errors.ts';

/** The most provider calls that one replica has in flight in one lane. */
export const LANE_CONCURRENCY = 32;

/** While this many calls are in flight over all lanes, each lane is down to a few slots. No lane is left with none. */
const CROWDED_CALLS = 1_024;
const SLOTS_WHEN_CROWDED = 4;

/** The most calls that may wait for a free slot in one lane, and the longest that a call waits. */
export const MAX_WAITING = 1_000;
const MAX_WAIT_MS = 5_000;

/** A lane is behind once a call in the lane starts this late. The lane then counts as behind for this long. */
const BEHIND_MS = 1_000;

interface Lane {
  running: number;
  /** The callbacks that start the waiting calls, oldest first. */
  readonly waiting: Set<() => void>;
  readonly slots: number;
  readonly yieldsTo: readonly string[];
}

export interface LaneOptions {
  /** The most calls in flight. Default: `LANE_CONCURRENCY`. */
  readonly slots?: number;
  /** While any of these lanes is behind, this lane has only one slot. */
  readonly yieldsTo?: readonly string[];
}

function overloadedError(name: string): BrokerError {
  return new BrokerError('overloaded', `Too many calls are waiting in ${name}. Try again shortly.`);
}

/** Limits the calls in flight in each lane, so that a slow target or a busy caller uses up only its own slots. */
export class ConcurrencyLimiter {
  readonly #lanes = new Map<string, Lane>();
  /** The lanes that are behind, each with the time until which it counts as behind. */
  readonly #behindLanes = new Map<string, number>();
  readonly #clock: Clock;
  #running = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Records how long after its due time a call in the lane has started. */
  recordLateness(name: string, lateMs: number): void {
    if (lateMs < BEHIND_MS) return;
    const now = this.#clock.now();
    for (const [other, until] of this.#behindLanes) if (until <= now) this.#behindLanes.delete(other);
    this.#behindLanes.set(name, now + BEHIND_MS);
  }

  /** Whether a call is waiting for a slot in the lane. */
  hasWaiting(name: string): boolean {
    return (this.#lanes.get(name)?.waiting.size ?? 0) > 0;
  }

  /** Throws the code `overloaded` if no further call can wait in the lane. */
  requireRoom(name: string): void {
    if ((this.#lanes.get(name)?.waiting.size ?? 0) >= MAX_WAITING) throw overloadedError(name);
  }

  /**
   * Runs the call once the lane has a free slot. Rejects with the code `overloaded`, without making the call,
   * if no slot becomes free in time.
   */
  async run<T>(
    name: string,
    call: () => Promise<T>,
    { slots = LANE_CONCURRENCY, yieldsTo = [] }: LaneOptions = {},
  ): Promise<T> {
    const lane = this.#lanes.get(name) ?? { running: 0, waiting: new Set(), slots, yieldsTo };
    this.#lanes.set(name, lane);
    this.#startWaiting(lane);
    if (lane.running < this.#slotsOf(lane)) lane.running += 1;
    else await this.#waitForSlot(name, lane);
    this.#running += 1;
    try {
      return await call();
    } finally {
      this.#running -= 1;
      lane.running -= 1;
      this.#startWaiting(lane);
      if (lane.running === 0) this.#lanes.delete(name);
    }
  }

  #slotsOf({ slots, yieldsTo }: Lane): number {
    if (yieldsTo.some((name) => this.#clock.now() < (this.#behindLanes.get(name) ?? 0))) return 1;
    return this.#running < CROWDED_CALLS ? slots : Math.min(slots, SLOTS_WHEN_CROWDED);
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
