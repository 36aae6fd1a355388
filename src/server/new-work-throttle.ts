import { BrokerError } from '../leases/ports/errors.ts';

const PER_TURN = 16;
const MAX_WAITING = 2_000;

/**
 * Lets a few requests through in each turn of the event loop. A flood of new work then waits here, where it costs
 * nothing, and the turns stay short for heartbeats, renewals and closes, which do not pass this way.
 */
export class NewWorkThrottle {
  readonly #waiting: (() => void)[] = [];
  #passed = 0;

  /** Undefined if the request may go on at once. Throws the code `overloaded` if too many are waiting. */
  enter(): Promise<void> | undefined {
    if (this.#passed < PER_TURN) {
      this.#count(1);
      return undefined;
    }
    if (this.#waiting.length < MAX_WAITING) return new Promise((resolve) => this.#waiting.push(resolve));
    throw new BrokerError('overloaded', 'Too many requests are waiting at this replica. Try again shortly.');
  }

  #count(passed: number): void {
    if (this.#passed === 0) setImmediate(() => this.#nextTurn());
    this.#passed += passed;
  }

  #nextTurn(): void {
    this.#passed = 0;
    const admitted = this.#waiting.splice(0, PER_TURN);
    if (admitted.length > 0) this.#count(admitted.length);
    for (const admit of admitted) admit();
  }
}
