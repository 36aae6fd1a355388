// The runs and guards that this replica used last, so that most opens read nothing from the store.
// A stale entry is safe: an open's writes check in the store that the run and the guard are still active.
import type { Guard, UnsealedGuard } from '../model/guard.ts';
import { isLive, type Run } from '../model/run.ts';
import type { Clock } from '../ports/clock.ts';
import { type BrokerError, dataLostError, runEndedError } from '../ports/errors.ts';
import { INDEX } from '../records/indexes.ts';
import type { Records } from '../records/records.ts';
import type { EpochWatch } from './epoch-watch.ts';

const MAX_ENTRIES = 1_000;

/** Sets an entry, and drops the oldest entry if the map has grown too large. */
function setBounded<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  map.set(key, value);
  if (map.size <= MAX_ENTRIES) return;
  const [oldestKey] = map.keys();
  map.delete(oldestKey as string);
}

export class RunCache {
  readonly #runs = new Map<string, Run>();
  readonly #records: Records;
  readonly #epochs: EpochWatch;
  readonly #clock: Clock;

  constructor(records: Records, epochs: EpochWatch, clock: Clock) {
    this.#records = records;
    this.#epochs = epochs;
    this.#clock = clock;
  }

  get(id: string): Run | undefined {
    return this.#runs.get(id);
  }

  set(run: Run): void {
    setBounded(this.#runs, run.id, run);
  }

  evict(id: string): void {
    this.#runs.delete(id);
  }

  /** Drops a cached run that is no longer active, and resolves to the error that says why the run is over. */
  async evictAndGetError(id: string): Promise<BrokerError> {
    this.#runs.delete(id);
    const run = await this.#records.load('run', id);
    if (!run) return this.#epochs.missingRunError(id);
    // The run has just been resumed, or a failover has lost its end. A client that heard `run_ended` would stop for good.
    if (isLive(run, this.#clock.now())) return dataLostError();
    return runEndedError(run);
  }
}

type GuardKey = Pick<Guard, 'runId' | 'provider'>;

/** Each run's current guard at each provider. An entry is used only until the guard's next renewal is due. */
export class GuardCache {
  readonly #guards = new Map<string, UnsealedGuard>();

  get({ runId, provider }: GuardKey, now: number): UnsealedGuard | undefined {
    const cached = this.#guards.get(INDEX.currentGuard(runId, provider));
    return cached && now < (cached.guard.dueAt ?? 0) ? cached : undefined;
  }

  set(unsealed: UnsealedGuard): void {
    setBounded(this.#guards, INDEX.currentGuard(unsealed.guard.runId, unsealed.guard.provider), unsealed);
  }

  evict({ runId, provider }: GuardKey): void {
    this.#guards.delete(INDEX.currentGuard(runId, provider));
  }
}
