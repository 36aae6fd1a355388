import { BrokerError } from '../../leases/ports/errors.ts';
import type { Log } from '../../leases/ports/observer.ts';
import type { Change, WakeUpHandler } from '../../leases/ports/store.ts';
import { within } from '../../leases/replica/waiting.ts';
import type { Backend } from '../backend.ts';
import { systemClock } from '../system-clock.ts';
import { type Connection, createConnection, describeRedisError } from './connection.ts';
import { type Inspection, inspectRedis } from './inspect.ts';
import { Jobs } from './jobs.ts';
import { Keys, ticketOf } from './keys.ts';
import { RedisClock } from './redis-clock.ts';
import { RedisStore } from './redis-store.ts';
import { Replication } from './replication.ts';
import * as scripts from './scripts.ts';
import type { RedisSettings } from './settings.ts';
import { SAVE_AHEAD_MS, SWEEP_INTERVAL_MS, Sweeper } from './sweeper.ts';

const CONNECT_WAIT_MS = 5_000;

export class RedisBackend implements Backend {
  readonly store: RedisStore;
  readonly clock: RedisClock;
  readonly #records: Connection;
  readonly #queues: Connection;
  readonly #connections: readonly Connection[];
  readonly #replication: Replication;
  readonly #jobs: Jobs;
  readonly #sweeper: Sweeper;
  readonly #log: Log;
  #lastCause = 'no answer';
  #isDown = false;
  #cancelSweep: (() => void) | undefined;

  constructor(settings: RedisSettings, log: Log) {
    const keys = new Keys(settings.prefix);
    this.#log = log;
    this.#records = createConnection(settings, 'records');
    this.#queues = createConnection(settings, 'jobs');
    const acks = createConnection(settings, 'records');
    this.#connections = [this.#records, this.#queues, acks];
    for (const connection of this.#connections) {
      // Every lane's queue and worker listens on the shared connection.
      connection.setMaxListeners(0);
      connection.on('error', (error) => (this.#lastCause = describeRedisError(error)));
    }
    this.clock = new RedisClock(() => scripts.time(this.#records, keys.pulse));
    this.#replication = new Replication(acks, keys, settings.replicaAck ?? 'auto', log);
    this.store = new RedisStore(this.#records, keys, this.#replication, (change) => this.#addJob(change));
    this.#jobs = new Jobs(this.#queues, keys, this.clock, log);
    this.#sweeper = new Sweeper(this.#records, keys, this.clock, this.#jobs);
    this.#queues.on('ready', () => this.#sweeper.startOver());
  }

  /** Waits a few seconds for Redis, which may be starting beside the broker. Call `close` if it rejects. */
  async connect(): Promise<Inspection> {
    const ready = this.#connections.map((connection) => {
      connection.connect().catch(() => undefined);
      return new Promise((resolve) => connection.once('ready', resolve));
    });
    if (!(await within(systemClock, CONNECT_WAIT_MS, Promise.all(ready)))) {
      throw new BrokerError(
        'store_unavailable',
        `Cannot connect to Redis (${this.#lastCause}). Check the store setting.`,
      );
    }
    await Promise.all([this.clock.synchronize(), this.#replication.watch()]);
    return inspectRedis(this.#records);
  }

  startWakeUps(handler: WakeUpHandler): void {
    this.#jobs.start(handler);
    this.#sweepAfter(0);
  }

  async stopWakeUps(): Promise<void> {
    this.#cancelSweep?.();
    this.#cancelSweep = undefined;
    await this.#jobs.stop();
  }

  ping(): Promise<void> {
    return this.clock.synchronize();
  }

  async close(): Promise<void> {
    await this.stopWakeUps();
    for (const connection of this.#connections) connection.disconnect();
  }

  #addJob({ after }: Change): void {
    if (!after?.due || after.due.at > this.clock.now() + SAVE_AHEAD_MS) return;
    void this.#jobs.add(after.due.lane, [{ ticket: ticketOf(after), at: after.due.at }]);
  }

  #sweepAfter(delayMs: number): void {
    this.#cancelSweep = this.clock.after(delayMs, () => {
      void this.#sweep().then(() => this.#cancelSweep && this.#sweepAfter(SWEEP_INTERVAL_MS));
    });
  }

  async #sweep(): Promise<void> {
    try {
      void this.#replication.watch();
      await this.clock.synchronize();
      await this.#sweeper.sweep();
      if (this.#isDown) this.#log.info({}, 'store is back');
      this.#isDown = false;
    } catch (error) {
      if (!this.#isDown && this.#cancelSweep)
        this.#log.error({ cause: describeRedisError(error) }, 'store is unavailable');
      this.#isDown = true;
      this.#sweeper.startOver();
    }
  }
}
