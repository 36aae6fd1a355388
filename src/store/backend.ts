import type { Clock } from '../leases/ports/clock.ts';
import type { Store, WakeUpHandler } from '../leases/ports/store.ts';

/** A store together with its clock and the machinery that wakes records when they are due. */
export interface Backend {
  readonly store: Store;
  readonly clock: Clock;
  startWakeUps(handler: WakeUpHandler): void;
  /** Starts no more wake-ups. Those in flight finish. */
  stopWakeUps(): Promise<void>;
  /** Rejects with the code `store_unavailable` if the store does not answer. */
  ping(): Promise<void>;
  close(): Promise<void>;
}
