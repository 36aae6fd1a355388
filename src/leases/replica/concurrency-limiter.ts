import { BrokerError } from '../ports/errors.ts';
import type { Clock } from '../ports/clock.ts';

/** Provider calls that one replica has in flight per lane. */
export const LANE_CONCURRENCY = 32;
export const MAX_WAITING = 1_000;
export const MAX_WAIT_MS = 5_000;

/** A lane that starts its work this late is behind, and counts as such for as long again. */
const BEHIND_MS = 1_000;

interface Gate {
  running: number;
  readonly waiting: Set<() => void>;
  readonly yieldsTo: readonly string[];
}

function tooManyWaiting(lane: string): BrokerError {
  return new BrokerError('overloaded', `Too many calls are waiting in ${lane}. Try again shortly.`);
}

/** Bounds the calls in each lane, so that a slow mount uses up only its own share. */
export class Gates {
  readonly #gates = new Map<string, Gate>();
  readonly #behindUntil = new Map<string, number>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  noteLateness(lane: string, lateMs: number): void {
    if (lateMs >= BEHIND_MS) this.#behindUntil.set(lane, this.#clock.now() + BEHIND_MS);
  }

  /** Throws what `pass` would reject with at once. */
  requireRoom(lane: string): void {
    if ((this.#gates.get(lane)?.waiting.size ?? 0) >= MAX_WAITING) throw tooManyWaiting(lane);
  }

  /**
   * Rejects with the code `overloaded`, before the work starts, if its turn does not come in time.
   * While a lane that this one yields to is behind, this one makes one call at a time.
   */
  async pass<T>(lane: string, work: () => Promise<T>, yieldsTo: readonly string[] = []): Promise<T> {
    const gate = this.#gates.get(lane) ?? { running: 0, waiting: new Set(), yieldsTo };
    this.#gates.set(lane, gate);
    this.#admitWaiting(gate);
    if (gate.running < this.#widthOf(gate)) gate.running += 1;
    else await this.#waitForTurn(lane, gate);
    try {
      return await work();
    } finally {
      gate.running -= 1;
      this.#admitWaiting(gate);
      if (gate.running === 0) this.#gates.delete(lane);
    }
  }

  #widthOf({ yieldsTo }: Gate): number {
    const now = this.#clock.now();
    return yieldsTo.some((lane) => now < (this.#behindUntil.get(lane) ?? 0)) ? 1 : LANE_CONCURRENCY;
  }

  #admitWaiting(gate: Gate): void {
    for (const admit of gate.waiting) {
      if (gate.running >= this.#widthOf(gate)) return;
      gate.running += 1;
      admit();
    }
  }

  #waitForTurn(lane: string, gate: Gate): Promise<void> {
    this.requireRoom(lane);
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        gate.waiting.delete(admit);
        cancel();
        resolve();
      };
      const cancel = this.#clock.after(MAX_WAIT_MS, () => {
        gate.waiting.delete(admit);
        reject(tooManyWaiting(lane));
      });
      gate.waiting.add(admit);
    });
  }
}
