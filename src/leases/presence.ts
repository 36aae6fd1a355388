import type { Clock } from './ports/clock.ts';
import type { Store } from './ports/store.ts';
import { OUTAGE_GAP_MS, PULSE_INTERVAL_MS } from './model/timing.ts';

/** Tells the store while this replica takes heartbeats, so that an outage is not blamed on clients. */
export class Presence {
  readonly #store: Store;
  readonly #clock: Clock;
  #present = false;
  #cancelPulse: (() => void) | undefined;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  arrive(): void {
    this.#present = true;
    void this.#pulse();
  }

  leave(): void {
    this.#present = false;
    this.#cancelPulse?.();
  }

  /**
   * When the last outage ended, or null if this replica takes no heartbeats and so cannot judge silence.
   * It pulses to find out, because a wake-up can come ahead of the first pulse after an outage.
   */
  async lastOutageEnd(): Promise<number | null> {
    return this.#present ? this.#store.markBrokerAlive(OUTAGE_GAP_MS) : null;
  }

  async #pulse(): Promise<void> {
    // A missed pulse needs no handling: it is the very sign of an outage.
    await this.lastOutageEnd().catch(() => null);
    if (this.#present) this.#cancelPulse = this.#clock.after(PULSE_INTERVAL_MS, () => void this.#pulse());
  }
}
