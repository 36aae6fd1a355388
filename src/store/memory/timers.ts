import type { Clock } from '../../leases/ports/clock.ts';
import type { Change, WakeUpHandler } from '../../leases/ports/store.ts';

/** A record that is still due after its wake-up is woken again this much later, as a sweeper would. */
const REWAKE_MS = 500;

interface Alarm {
  readonly version: number;
  readonly dueAt: number;
  cancel?: () => void;
}

/** One timer for each record that has a due time. */
export class Timers {
  readonly #alarms = new Map<string, Alarm>();
  readonly #clock: Clock;
  #handler: WakeUpHandler | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  follow({ id, after }: Change): void {
    this.#alarms.get(id)?.cancel?.();
    this.#alarms.delete(id);
    if (!after?.due) return;
    const alarm = { version: after.version, dueAt: after.due.at };
    this.#alarms.set(id, alarm);
    this.#arm(id, alarm, alarm.dueAt - this.#clock.now());
  }

  start(handler: WakeUpHandler): void {
    this.#handler = handler;
    for (const [id, alarm] of this.#alarms) this.#arm(id, alarm, alarm.dueAt - this.#clock.now());
  }

  stop(): void {
    this.#handler = undefined;
    for (const alarm of this.#alarms.values()) alarm.cancel?.();
  }

  #arm(id: string, alarm: Alarm, delayMs: number): void {
    const handler = this.#handler;
    if (!handler || this.#alarms.get(id) !== alarm) return;
    alarm.cancel?.();
    alarm.cancel = this.#clock.after(delayMs, () => {
      void handler(id, alarm.version)
        .catch(() => null)
        .then((againInMs) => this.#arm(id, alarm, againInMs ?? REWAKE_MS));
    });
  }
}
