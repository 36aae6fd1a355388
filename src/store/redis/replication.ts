import { BrokerError } from '../../leases/ports/errors.ts';
import type { Log } from '../../leases/ports/observer.ts';
import { answered, type Connection, describeRedisError } from './connection.ts';
import { infoField } from './inspect.ts';
import type { Keys } from './keys.ts';
import type { ReplicaAck } from './settings.ts';

const ACK_TIMEOUT_MS = 1_000;

/**
 * A replica that is promoted leaves its primary first, and a primary that restarts may be in the middle of being
 * replaced. For a second or two it still takes writes, its other replicas acknowledge them, and all are lost.
 */
const UNSETTLED_MS = 5_000;

/** A failover by hand may promote any replica, so all are waited for, except those that are this far behind. */
const MAX_LAG_SECONDS = 5;

interface Outcome {
  readonly states: readonly unknown[];
  /** Why the records are not safe yet. */
  readonly doubt: string | undefined;
}

interface Round {
  readonly ids: string[];
  readonly outcome: Promise<Outcome>;
}

/** Waits for the replicas. WAIT blocks its connection, so this has its own, and those who ask meanwhile share a round. */
export class Replication {
  readonly #connection: Connection;
  readonly #keys: Keys;
  readonly #log: Log;
  #mode: ReplicaAck;
  #primary = { id: '', replicas: 0, topologyChangedAt: -Infinity };
  #promptReplicas = 0;
  #hasSeenReplica = false;
  #lastRound: Promise<unknown> = Promise.resolve();
  #nextRound: Round | undefined;

  constructor(connection: Connection, keys: Keys, mode: ReplicaAck, log: Log) {
    this.#connection = connection;
    this.#keys = keys;
    this.#mode = mode;
    this.#log = log;
  }

  /** Counts the replicas, and is to be called often. Never rejects. */
  async watch(): Promise<void> {
    if (this.#mode !== 'never') await this.#upcomingRound().outcome.catch(() => undefined);
  }

  async awaitReplication(id: string, state: string): Promise<boolean> {
    if (this.#mode === 'never' || (this.#mode === 'auto' && !this.#hasSeenReplica)) return true;
    const round = this.#upcomingRound();
    const position = round.ids.push(id) - 1;
    const { states, doubt } = await round.outcome;
    if (states[position] !== state) return false;
    if (doubt === undefined) return true;
    throw new BrokerError('store_unavailable', `${doubt} Try again, and check Redis's replication.`);
  }

  #upcomingRound(): Round {
    if (this.#nextRound) return this.#nextRound;
    const ids: string[] = [];
    const outcome = this.#lastRound.then(() => {
      this.#nextRound = undefined;
      return this.#ask(ids);
    });
    this.#lastRound = outcome.catch(() => undefined);
    return (this.#nextRound = { ids, outcome });
  }

  async #ask(ids: readonly string[]): Promise<Outcome> {
    // On a cluster, the key takes the commands that have none to the right node.
    const pipeline = this.#connection.pipeline().exists(this.#keys.pulse);
    for (const id of ids) pipeline.hget(this.#keys.record(id), 'state');
    // WAIT covers only its own connection's writes, so one is made. A replica that has it has all before it.
    if (ids.length > 0)
      pipeline.hincrby(this.#keys.pulse, 'acks', 1).wait(this.#neededAcks(), ACK_TIMEOUT_MS);
    const results = (await answered(pipeline.info('server').info('replication').exec())) ?? [];
    const isWithheld = ids.length > 0 && this.#goesWithoutWait(results.at(-3)?.[0]);
    const error = results.find(([failure]) => failure)?.[0];
    if (error && !isWithheld) await answered(Promise.reject(error));
    const values = results.map(([, value]) => value);
    this.#notePrimary(values.slice(-2).join('\n'));
    return { states: values.slice(1), doubt: isWithheld ? undefined : this.#doubt(Number(values.at(-3))) };
  }

  #neededAcks(): number {
    return Math.max(this.#promptReplicas, this.#mode === 'always' || this.#primary.replicas > 0 ? 1 : 0);
  }

  #notePrimary(info: string): void {
    const id = infoField(info, 'master_replid') ?? '';
    const lags = [...info.matchAll(/state=online(?:.*?lag=(\d+))?/g)].map(([, lag]) => Number(lag ?? 0));
    const replicas = lags.length;
    this.#promptReplicas = lags.filter((lag) => lag < MAX_LAG_SECONDS).length;
    const before = this.#primary;
    const hasRestarted =
      this.#hasSeenReplica && Number(infoField(info, 'uptime_in_seconds')) * 1000 < UNSETTLED_MS;
    if (id !== before.id)
      this.#primary = { id, replicas, topologyChangedAt: hasRestarted ? performance.now() : -Infinity };
    else
      this.#primary = {
        id,
        replicas,
        topologyChangedAt: replicas < before.replicas ? performance.now() : before.topologyChangedAt,
      };
    this.#hasSeenReplica ||= replicas > 0;
  }

  #doubt(acks: number): string | undefined {
    if (performance.now() - this.#primary.topologyChangedAt < UNSETTLED_MS)
      return 'The store has just restarted or lost a replica, and may be failing over.';
    if (acks >= this.#neededAcks()) return undefined;
    return `The store's replicas did not acknowledge a write within ${ACK_TIMEOUT_MS / 1000} s.`;
  }

  /** An ACL or a managed service may withhold the command. */
  #goesWithoutWait(error: Error | null | undefined): boolean {
    if (this.#mode === 'always' || !/^(NOPERM|ERR unknown command)/.test(error?.message ?? '')) return false;
    this.#mode = 'never';
    const detail = `Redis refuses WAIT (${describeRedisError(error)}), so a failover can lose the newest leases.`;
    this.#log.warn({ detail }, 'unsafe for production');
    return true;
  }
}
