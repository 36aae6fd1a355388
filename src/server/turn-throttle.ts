import { BrokerError } from '../leases/ports/errors.ts';

const REQUESTS_PER_TURN = 16;

/**
 * Lets only a few requests go on in each turn of the event loop. A flood waits here at almost no cost, so the turns
 * stay short for heartbeats, renewals and closes, which are never throttled.
 */
export class TurnThrottle {
  readonly #waiting: (() => void)[] = [];
  readonly #maxWaiting: number;
  #startedThisTurn = 0;

  constructor(maxWaiting: number) {
    this.#maxWaiting = maxWaiting;
  }

  get isFull(): boolean {
    return this.#waiting.length >= this.#maxWaiting;
  }

  /**
   * Returns a promise to wait for, or undefined if the request may start at once.
   * Throws the code `overloaded` if too many requests are waiting.
   */
  enter(): Promise<void> | undefined {
    if (this.#startedThisTurn < REQUESTS_PER_TURN) {
      this.#countStarted(1);
      return undefined;
    }
    if (!this.isFull) return new Promise((resolve) => this.#waiting.push(resolve));
    throw new BrokerError('overloaded', 'Too many requests are waiting at this replica. Try again shortly.');
  }

  #countStarted(count: number): void {
    if (this.#startedThisTurn === 0) setImmediate(() => this.#beginNextTurn());
    this.#startedThisTurn += count;
  }

  #beginNextTurn(): void {
    this.#startedThisTurn = 0;
    const starting = this.#waiting.splice(0, REQUESTS_PER_TURN);
    if (starting.length > 0) this.#countStarted(starting.length);
    for (const start of starting) start();
  }
}
