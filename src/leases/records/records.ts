import { type AnyRecord, metaOf } from './indexes.ts';
import { BrokerError, hasCode } from '../ports/errors.ts';
import { FORMAT } from '../model/record.ts';
import type { Run } from '../model/run.ts';
import type { Observer } from '../ports/observer.ts';
import type { Condition, Heartbeat, Store } from '../ports/store.ts';
import { isId, type RecordKind } from '../model/ids.ts';

type RecordOf<Kind extends RecordKind> = Extract<AnyRecord, { kind: Kind }>;

export interface SeenRun {
  readonly run: Run;
  readonly seenAt: number;
}

export interface SaveOptions<Name extends string> {
  /** Checked in order. The name of the first that fails is the result. */
  readonly conditions?: Readonly<Record<Name, Condition | undefined>>;
  readonly heartbeat?: Heartbeat | undefined;
}

/** A record has a handful of writers at most, so losing this often in a row means that something is wrong. */
const MAX_UPDATE_ATTEMPTS = 10;

function parseKnown(body: string): AnyRecord | undefined {
  try {
    const parsed = JSON.parse(body) as AnyRecord;
    return parsed.format === FORMAT ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** Runs, leases and guards on top of the store's primitives. */
export class Records {
  readonly #store: Store;
  readonly #observe: Observer;

  constructor(store: Store, observe: Observer) {
    this.#store = store;
    this.#observe = observe;
  }

  /** Rejects with the code `unknown_format` for a record that another release wrote. */
  async loadAny(id: string): Promise<{ record: AnyRecord; seenAt: number } | undefined> {
    const stored = await this.#store.read(id);
    if (!stored) return undefined;
    const record = parseKnown(stored.body);
    if (record) return { record, seenAt: stored.seenAt };
    this.#observe({ type: 'unknown_format', id });
    throw new BrokerError(
      'unknown_format',
      `${id} is stored in a format that this replica cannot read. Try again, or upgrade the broker.`,
    );
  }

  async load<Kind extends RecordKind>(kind: Kind, id: string): Promise<RecordOf<Kind> | undefined> {
    if (!isId(kind, id)) return undefined;
    return (await this.loadAny(id))?.record as RecordOf<Kind> | undefined;
  }

  async loadSeenRun(id: string): Promise<SeenRun | undefined> {
    const loaded = isId('run', id) ? await this.loadAny(id) : undefined;
    return loaded?.record.kind === 'run' ? { run: loaded.record, seenAt: loaded.seenAt } : undefined;
  }

  /** Leaves out what has been removed, and counts what cannot be read. */
  async loadMany<Kind extends RecordKind>(
    kind: Kind,
    ids: readonly string[],
  ): Promise<{ records: RecordOf<Kind>[]; unreadable: number }> {
    let unreadable = 0;
    const skipUnreadable = (error: unknown): undefined => {
      if (!hasCode(error, 'unknown_format')) throw error;
      unreadable += 1;
      return undefined;
    };
    const loaded = await Promise.all(ids.map((id) => this.load(kind, id).catch(skipUnreadable)));
    return { records: loaded.filter((record) => record !== undefined), unreadable };
  }

  /** The records in an index, oldest first. */
  async loadIndex<Kind extends RecordKind>(
    kind: Kind,
    index: string,
  ): Promise<{ records: RecordOf<Kind>[]; unreadable: number }> {
    return this.loadMany(kind, (await this.#store.members(index)).toReversed());
  }

  /** Resolves to the saved record, or to a word for what stood in the way. */
  async save<Saved extends AnyRecord, Name extends string = never>(
    before: Saved | null,
    next: Saved,
    { conditions, heartbeat }: SaveOptions<Name> = {},
  ): Promise<Saved | 'conflict' | NoInfer<Name>> {
    const after = { ...next, version: (before?.version ?? 0) + 1 };
    if (after.kind === 'run' || after.kind === 'lease') (after as { filedAs?: string }).filedAs = after.state;
    const names = Object.keys(conditions ?? {}).filter((name) => conditions?.[name as Name]) as Name[];
    const result = await this.#store.commit({
      changes: [
        {
          id: after.id,
          before: before && metaOf(before),
          after: Object.assign(metaOf(after), { body: JSON.stringify(after) }),
        },
      ],
      conditions: names.map((name) => conditions?.[name] as Condition),
      heartbeat,
    });
    if (result.outcome === 'conflict') return 'conflict';
    if (result.outcome === 'unmet') return names[result.position] ?? 'conflict';
    if (before?.state !== after.state) this.#announce(after);
    return after;
  }

  /**
   * Applies `change` to the newest version of a record; null from it means that there is nothing to do.
   * Resolves to the record as it then stands, or to undefined if it has been removed.
   */
  async update<Saved extends AnyRecord>(
    known: Saved,
    change: (current: Saved) => Saved | null,
  ): Promise<Saved | undefined> {
    let current: Saved | undefined = known;
    for (let attempt = 0; attempt < MAX_UPDATE_ATTEMPTS; attempt++) {
      const next = current && change(current);
      if (!current || !next) return current;
      const saved = await this.save(current, next);
      if (saved !== 'conflict') return saved;
      current = (await this.loadAny(known.id))?.record as Saved | undefined;
    }
    throw new BrokerError('overloaded', `${known.id} keeps changing under this request. Try again.`);
  }

  /** Removes all of the records, or none if one has changed. */
  async remove(records: readonly AnyRecord[]): Promise<boolean> {
    const changes = records.map((record) => ({ id: record.id, before: metaOf(record), after: null }));
    return (await this.#store.commit({ changes, conditions: [] })).outcome === 'saved';
  }

  #announce(record: AnyRecord): void {
    if (record.kind === 'run') this.#observe({ type: 'run', run: record });
    if (record.kind === 'lease') this.#observe({ type: 'lease', lease: record });
  }
}

export function isActive(id: string): Condition {
  return { kind: 'state', id, state: 'active' };
}

export function hasRoom(index: string, max: number): Condition {
  return { kind: 'room', index, max };
}
