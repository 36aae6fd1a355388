import type { Clock } from '../leases/ports/clock.ts';
import type { Store, WakeUpHandler } from '../leases/ports/store.ts';

/** A store, together with the store's clock and the wake-ups for records that fall due. */
export interface Backend {
  readonly store: Store;
  readonly clock: Clock;
  startWakeUps(handler: WakeUpHandler): void;
  /** Stops starting wake-ups. Calls to the handler that are in flight are left to finish. */
  stopWakeUps(): Promise<void>;
  /** Rejects with the code `store_unavailable` if the store does not answer. */
  ping(): Promise<void>;
  close(): Promise<void>;
}
