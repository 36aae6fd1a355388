/** Everything that a store keeps about one record beside its body. */
export interface RecordMeta {
  readonly id: string;
  readonly version: number;
  readonly state: string;
  /** The ordered sets of ids that hold this record. */
  readonly indexes: readonly string[];
  /** The counter in which this record counts as one. */
  readonly counter: string | null;
  /** The line in which it timeIndex, for telling how long the first there has. */
  readonly timeIndex: { readonly name: string; readonly since: number } | null;
  /** When the record needs attention, and the lane whose workers give it. */
  readonly due: { readonly lane: string; readonly at: number } | null;
}

/** Creates (`before` is null), replaces or removes (`after` is null) a record that is still at `before`. */
export interface Change {
  readonly id: string;
  readonly before: RecordMeta | null;
  readonly after: (RecordMeta & { readonly body: string }) | null;
}

export type Condition =
  | { readonly kind: 'state'; readonly id: string; readonly state: string }
  | { readonly kind: 'seenAt'; readonly id: string; readonly seenAt: number }
  | { readonly kind: 'absent'; readonly id: string }
  | { readonly kind: 'room'; readonly index: string; readonly max: number };

export interface Heartbeat {
  readonly id: string;
  readonly at: number;
}

export interface Transaction {
  readonly changes: readonly Change[];
  readonly conditions: readonly Condition[];
  /** A heartbeat to note with the changes. Its record must be one of the changes or conditions. */
  readonly heartbeat?: Heartbeat;
}

export type CommitResult =
  | { readonly outcome: 'saved' }
  /** A record was no longer at `before`. This is checked ahead of the conditions. */
  | { readonly outcome: 'conflict' }
  /** The first condition, by position, that did not hold. */
  | { readonly outcome: 'unmet'; readonly position: number };

export interface StoredRecord {
  readonly body: string;
  /** The last heartbeat, or 0. It lives beside the body so that a heartbeat changes no version. */
  readonly seenAt: number;
}

export interface LaneLoad {
  readonly lane: string;
  /** Records with a due time. */
  readonly records: number;
  readonly overdue: number;
}

export interface PageRequest {
  /** Only ids that sort before this one. */
  readonly before?: string;
  readonly limit: number;
}

/**
 * Atomic primitives with no lifecycle rules in them. Every method rejects with the code
 * `store_unavailable` when it gets no answer; a write that was rejected so may have taken effect.
 */
export interface Store {
  read(id: string): Promise<StoredRecord | undefined>;
  /** Applies all of the transaction or none of it, and arranges a wake-up for each due time. */
  commit(transaction: Transaction): Promise<CommitResult>;
  /**
   * Waits until what has been written would survive a failover, as far as the store can see to that.
   * False if it finds that the record is not in the given state, as after a failover that has lost it.
   */
  awaitReplication(id: string, state: string): Promise<boolean>;
  /** Notes a heartbeat if the record is in the given state, and says whether it was. Never goes back in time. */
  recordHeartbeat(heartbeat: Heartbeat, state: string): Promise<boolean>;
  /** The ids in an index, greatest first. */
  members(index: string, page?: PageRequest): Promise<string[]>;
  /** The one with the earliest `since`. */
  oldestIn(name: string): Promise<{ id: string; since: number } | undefined>;
  /** Every lane that has records. */
  lanes(now: number): Promise<LaneLoad[]>;
  /** Every counter that is not zero. */
  counters(): Promise<Map<string, number>>;
  /** Counts one more under a name, and returns the count. It starts afresh `windowMs` after the first. */
  countInWindow(name: string, windowMs: number): Promise<number>;
  /** Notes that a replica takes heartbeats now. Returns when the last pause longer than `gapMs` ended. */
  markBrokerAlive(gapMs: number): Promise<number>;
}

/**
 * Called when the given version of a record may be due. Wake-ups may be early, late or repeated.
 * Resolves to a delay in milliseconds to have this one repeated, or to null when it is spent.
 */
export type WakeUpHandler = (id: string, version: number) => Promise<number | null>;
