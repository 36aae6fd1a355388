import type { Clock } from '../ports/clock.ts';
import type { Store } from '../ports/store.ts';
import { repeat } from './waiting.ts';

/** How often a replica that accepts heartbeats marks the broker as alive. */
const MARK_INTERVAL_MS = 200;

/** A longer gap than this between two marks, from any replicas, is an outage. */
const OUTAGE_GAP_MS = 800;

/**
 * Detects the broker's own outages: times when no replica could record a heartbeat, because every replica or the
 * store was down. A run that was silent during such an outage is not to blame, and gets more time.
 */
export class OutageDetector {
  readonly #store: Store;
  readonly #clock: Clock;
  /** Set for as long as this replica accepts heartbeats. */
  #stopMarking: (() => void) | undefined;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  start(): void {
    // A failed mark leaves a gap, which is how the outage is detected.
    this.#stopMarking = repeat(this.#clock, MARK_INTERVAL_MS, () =>
      this.#store.markBrokerAlive(OUTAGE_GAP_MS),
    );
  }

  stop(): void {
    this.#stopMarking?.();
    this.#stopMarking = undefined;
  }

  /**
   * When the last outage ended. Null if this replica accepts no heartbeats, and so must not time out any run.
   * The call makes a fresh mark, because after an outage a run's wake-up can come before the first regular mark.
   */
  async lastOutageEnd(): Promise<number | null> {
    return this.#stopMarking ? this.#store.markBrokerAlive(OUTAGE_GAP_MS) : null;
  }
}
