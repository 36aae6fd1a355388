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
import { answered, type Connection } from './connection.ts';
import type { Keys } from './keys.ts';
import type { Replication } from './replication.ts';
import * as scripts from './scripts.ts';
import { encodeTransaction } from './transaction.ts';

export class RedisStore implements Store {
  readonly #connection: Connection;
  readonly #keys: Keys;
  readonly #replication: Replication;
  readonly #onChange: (change: Change) => void;

  constructor(
    connection: Connection,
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
    const [body, seen] = await answered(this.#connection.hmget(this.#keys.record(id), 'body', 'seen'));
    return typeof body === 'string' ? { body, seenAt: Number(seen ?? 0) } : undefined;
  }

  async commit(transaction: Transaction): Promise<CommitResult> {
    const { changes } = transaction;
    const encoded = encodeTransaction(this.#keys, transaction);
    const failedCheck = await scripts.commit(this.#connection, this.#keys.counters, ...encoded);
    if (failedCheck > changes.length) return { outcome: 'unmet', position: failedCheck - changes.length - 1 };
    if (failedCheck > 0) return { outcome: 'conflict' };
    for (const change of changes) this.#onChange(change);
    return { outcome: 'saved' };
  }

  awaitReplication(id: string, state: string): Promise<boolean> {
    return this.#replication.awaitReplication(id, state);
  }

  async recordHeartbeat({ id, at }: Heartbeat, state: string): Promise<boolean> {
    return (await scripts.touch(this.#connection, this.#keys.record(id), state, at)) === 1;
  }

  members(index: string, page?: PageRequest): Promise<string[]> {
    const from = page?.before === undefined ? '+' : `(${page.before}`;
    return answered(
      this.#connection.zrevrangebylex(this.#keys.index(index), from, '-', 'LIMIT', 0, page?.limit ?? -1),
    );
  }

  async oldestIn(name: string): Promise<{ id: string; since: number } | undefined> {
    const key = this.#keys.line(name);
    const [id, since] = await answered(
      this.#connection.zrangebyscore(key, '-inf', '+inf', 'WITHSCORES', 'LIMIT', 0, 1),
    );
    return id === undefined ? undefined : { id, since: Number(since) };
  }

  async lanes(now: number): Promise<LaneLoad[]> {
    const loadOf = async (lane: string): Promise<LaneLoad> => {
      const key = this.#keys.due(lane);
      const [records, overdue] = await Promise.all([
        this.#connection.zcard(key),
        this.#connection.zcount(key, '-inf', now),
      ]);
      return { lane, records, overdue };
    };
    const lanes = await answered(this.#connection.smembers(this.#keys.lanes));
    return (await answered(Promise.all(lanes.map(loadOf)))).filter(({ records }) => records > 0);
  }

  async counters(): Promise<Map<string, number>> {
    const stored = Object.entries(await answered(this.#connection.hgetall(this.#keys.counters)));
    return new Map(stored.filter(([, count]) => count !== '0').map(([name, count]) => [name, Number(count)]));
  }

  countInWindow(name: string, windowMs: number): Promise<number> {
    return scripts.tally(this.#connection, this.#keys.tally(name), windowMs);
  }

  markBrokerAlive(gapMs: number): Promise<number> {
    return scripts.pulse(this.#connection, this.#keys.pulse, gapMs);
  }
}
