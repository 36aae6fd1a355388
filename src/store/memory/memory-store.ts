import type { Clock } from '../../leases/ports/clock.ts';
import type {
  Change,
  CommitResult,
  Condition,
  RecordMeta,
  LaneLoad,
  PageRequest,
  Heartbeat,
  Store,
  StoredRecord,
  Transaction,
} from '../../leases/ports/store.ts';
import { indexDiffOf } from '../index-diff.ts';

interface Row {
  readonly version: number;
  readonly state: string;
  readonly body: string;
  readonly due: RecordMeta['due'];
  readonly timeIndex: RecordMeta['timeIndex'];
  seenAt: number;
}

/** A store in the memory of one process. All records are lost when the process ends. */
export class MemoryStore implements Store {
  readonly #rows = new Map<string, Row>();
  readonly #indexes = new Map<string, Set<string>>();
  readonly #counters = new Map<string, number>();
  readonly #windows = new Map<string, { count: number; readonly endsAt: number }>();
  readonly #clock: Clock;
  readonly #onChange: (change: Change) => void;
  #lastAliveAt = -Infinity;
  #outageEndedAt = 0;

  /** `onChange` is called for each change of a transaction that is saved. */
  constructor(clock: Clock, onChange: (change: Change) => void) {
    this.#clock = clock;
    this.#onChange = onChange;
  }

  async read(id: string): Promise<StoredRecord | undefined> {
    const row = this.#rows.get(id);
    return row && { body: row.body, seenAt: row.seenAt };
  }

  async commit({ changes, conditions, heartbeat }: Transaction): Promise<CommitResult> {
    if (changes.some(({ id, before }) => this.#rows.get(id)?.version !== before?.version)) {
      return { outcome: 'conflict' };
    }
    const position = conditions.findIndex((condition) => !this.#isMet(condition));
    if (position >= 0) return { outcome: 'unmet', position };
    for (const change of changes) this.#apply(change);
    if (heartbeat) this.#advanceSeenAt(heartbeat);
    return { outcome: 'saved' };
  }

  async awaitReplication(id: string, state: string): Promise<boolean> {
    return this.#rows.get(id)?.state === state;
  }

  async recordHeartbeat(heartbeat: Heartbeat, state: string): Promise<boolean> {
    if (this.#rows.get(heartbeat.id)?.state !== state) return false;
    this.#advanceSeenAt(heartbeat);
    return true;
  }

  async members(index: string, page?: PageRequest): Promise<string[]> {
    return [...(this.#indexes.get(index) ?? [])]
      .filter((id) => page?.before === undefined || id < page.before)
      .toSorted()
      .toReversed()
      .slice(0, page?.limit);
  }

  async oldestIn(name: string): Promise<{ id: string; since: number } | undefined> {
    const entries = [...this.#rows].flatMap(([id, { timeIndex }]) =>
      timeIndex?.name === name ? { id, since: timeIndex.since } : [],
    );
    return entries.toSorted((left, right) => left.since - right.since)[0];
  }

  async lanes(now: number): Promise<LaneLoad[]> {
    const loads = new Map<string, LaneLoad>();
    for (const { due } of this.#rows.values()) {
      if (!due) continue;
      const { records = 0, overdue = 0 } = loads.get(due.lane) ?? {};
      loads.set(due.lane, { lane: due.lane, records: records + 1, overdue: overdue + Number(due.at <= now) });
    }
    return [...loads.values()];
  }

  async counters(): Promise<Map<string, number>> {
    return new Map([...this.#counters].filter(([, count]) => count !== 0));
  }

  async countInWindow(name: string, windowMs: number): Promise<number> {
    const now = this.#clock.now();
    // A Map iterates in the order of insertion, so the windows that have ended come first.
    for (const [key, { endsAt }] of this.#windows) {
      if (endsAt > now) break;
      this.#windows.delete(key);
    }
    const window = this.#windows.get(name) ?? { count: 0, endsAt: now + windowMs };
    this.#windows.set(name, window);
    return ++window.count;
  }

  async markBrokerAlive(gapMs: number): Promise<number> {
    const now = this.#clock.now();
    if (now - this.#lastAliveAt > gapMs) this.#outageEndedAt = now;
    this.#lastAliveAt = now;
    return this.#outageEndedAt;
  }

  #isMet(condition: Condition): boolean {
    switch (condition.kind) {
      case 'state':
        return this.#rows.get(condition.id)?.state === condition.state;
      case 'seenAt':
        return this.#rows.get(condition.id)?.seenAt === condition.seenAt;
      case 'absent':
        return !this.#rows.has(condition.id);
      case 'room':
        return (this.#indexes.get(condition.index)?.size ?? 0) < condition.max;
    }
  }

  #advanceSeenAt({ id, at }: Heartbeat): void {
    const row = this.#rows.get(id);
    if (row) row.seenAt = Math.max(row.seenAt, at);
  }

  #apply(change: Change): void {
    const { id, after } = change;
    if (after) {
      const seenAt = this.#rows.get(id)?.seenAt ?? 0;
      const { version, state, body, due, timeIndex } = after;
      this.#rows.set(id, { version, state, body, due, timeIndex, seenAt });
    } else {
      this.#rows.delete(id);
    }
    const { removeFrom, addTo, counterDeltas } = indexDiffOf(change);
    for (const index of addTo)
      this.#indexes.set(index, (this.#indexes.get(index) ?? new Set<string>()).add(id));
    for (const index of removeFrom) {
      const ids = this.#indexes.get(index);
      ids?.delete(id);
      if (ids?.size === 0) this.#indexes.delete(index);
    }
    for (const [counter, delta] of counterDeltas)
      this.#counters.set(counter, (this.#counters.get(counter) ?? 0) + delta);
    this.#onChange(change);
  }
}
