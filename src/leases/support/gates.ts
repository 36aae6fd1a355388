import { BrokerError } from '../errors.ts';
import type { Clock } from '../ports/clock.ts';

/** Provider calls that one replica has in flight per lane. */
export const LANE_CONCURRENCY = 32;
export const MAX_WAITING = 1_000;
export const MAX_WAIT_MS = 5_000;

interface Gate {
  running: number;
  readonly waiting: Set<() => void>;
}

/** Bounds the calls in each lane, so that a slow mount uses up only its own share. */
export class Gates {
  readonly #gates = new Map<string, Gate>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Rejects with the code `overloaded`, before the work starts, if its turn does not come in time. */
  async pass<T>(lane: string, work: () => Promise<T>): Promise<T> {
    const gate = this.#gates.get(lane) ?? { running: 0, waiting: new Set() };
    this.#gates.set(lane, gate);
    if (gate.running < LANE_CONCURRENCY) gate.running += 1;
    else await this.#waitForTurn(lane, gate);
    try {
      return await work();
    } finally {
      const [admitNext] = gate.waiting;
      if (admitNext) admitNext();
      else if (--gate.running === 0) this.#gates.delete(lane);
    }
  }

  #waitForTurn(lane: string, gate: Gate): Promise<void> {
    return new Promise((resolve, reject) => {
      const refuse = (): void =>
        reject(new BrokerError('overloaded', `Too many calls are waiting in ${lane}. Try again shortly.`));
      if (gate.waiting.size >= MAX_WAITING) return refuse();
      const admit = (): void => {
        gate.waiting.delete(admit);
        cancel();
        resolve();
      };
      const cancel = this.#clock.after(MAX_WAIT_MS, () => {
        gate.waiting.delete(admit);
        refuse();
      });
      gate.waiting.add(admit);
    });
  }
}
