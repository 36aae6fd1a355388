import type {
  Change,
  CommitResult,
  LaneLoad,
  PageRequest,
  Heartbeat,
  Store,
  StoredRecord,
  Transaction,
} from '../../leases/ports/store.ts';
import { awaitReply } from './connection.ts';
import type { Keys } from './keys.ts';
import type { Replication } from './replication.ts';
import type { ScriptedConnection } from './scripts.ts';
import { encodeTransaction } from './transaction.ts';

/** The store's primitives as Redis commands and scripts. `Keys` describes how the data is laid out. */
export class RedisStore implements Store {
  readonly #connection: ScriptedConnection;
  readonly #keys: Keys;
  readonly #replication: Replication;
  readonly #onChange: (change: Change) => void;

  /** `onChange` is called for each change of a transaction that is saved. */
  constructor(
    connection: ScriptedConnection,
    keys: Keys,
    replication: Replication,
    onChange: (change: Change) => void,
  ) {
    this.#connection = connection;
    this.#keys = keys;
    this.#replication = replication;
    this.#onChange = onChange;
  }

  async read(id: string): Promise<StoredRecord | undefined> {
    const [body, seen] = await awaitReply(this.#connection.hmget(this.#keys.record(id), 'body', 'seen'));
    return typeof body === 'string' ? { body, seenAt: Number(seen ?? 0) } : undefined;
  }

  async commit(transaction: Transaction): Promise<CommitResult> {
    const { changes } = transaction;
    const encoded = encodeTransaction(this.#keys, transaction);
    const failedCheck = await awaitReply(this.#connection.commitTransaction(this.#keys.counters, ...encoded));
    // The checks count from 1: first one for each change, then one for each condition.
    if (failedCheck > changes.length) return { outcome: 'unmet', position: failedCheck - changes.length - 1 };
    if (failedCheck > 0) return { outcome: 'conflict' };
    for (const change of changes) this.#onChange(change);
    return { outcome: 'saved' };
  }

  awaitReplication(id: string, state: string): Promise<boolean> {
    return this.#replication.awaitReplication(id, state);
  }

  async recordHeartbeat({ id, at }: Heartbeat, state: string): Promise<boolean> {
    return (await awaitReply(this.#connection.recordHeartbeat(this.#keys.record(id), state, at))) === 1;
  }

  members(index: string, page?: PageRequest): Promise<string[]> {
    const upperBound = page?.before === undefined ? '+' : `(${page.before}`;
    return awaitReply(
      this.#connection.zrevrangebylex(
        this.#keys.index(index),
        upperBound,
        '-',
        'LIMIT',
        0,
        page?.limit ?? -1,
      ),
    );
  }

  async oldestIn(name: string): Promise<{ id: string; since: number } | undefined> {
    const key = this.#keys.timeIndex(name);
    const [id, since] = await awaitReply(
      this.#connection.zrangebyscore(key, '-inf', '+inf', 'WITHSCORES', 'LIMIT', 0, 1),
    );
    return id === undefined ? undefined : { id, since: Number(since) };
  }

  async lanes(now: number): Promise<LaneLoad[]> {
    const readLoad = async (lane: string): Promise<LaneLoad> => {
      const key = this.#keys.dueIndex(lane);
      const [records, overdue] = await Promise.all([
        this.#connection.zcard(key),
        this.#connection.zcount(key, '-inf', now),
      ]);
      return { lane, records, overdue };
    };
    const lanes = await awaitReply(this.#connection.smembers(this.#keys.lanes));
    return (await awaitReply(Promise.all(lanes.map(readLoad)))).filter(({ records }) => records > 0);
  }

  async counters(): Promise<Map<string, number>> {
    const stored = Object.entries(await awaitReply(this.#connection.hgetall(this.#keys.counters)));
    return new Map(stored.filter(([, count]) => count !== '0').map(([name, count]) => [name, Number(count)]));
  }

  countInWindow(name: string, windowMs: number): Promise<number> {
    return awaitReply(this.#connection.countInWindow(this.#keys.windowCount(name), windowMs));
  }

  markBrokerAlive(gapMs: number): Promise<number> {
    return awaitReply(this.#connection.markBrokerAlive(this.#keys.liveness, gapMs));
  }
}
