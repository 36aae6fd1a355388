import { DelayedError, type Job, Queue, Worker } from 'bullmq';
import type { Clock } from '../../leases/ports/clock.ts';
import type { Log } from '../../leases/ports/observer.ts';
import type { WakeUpHandler } from '../../leases/ports/store.ts';
import { LANE_CONCURRENCY } from '../../leases/replica/concurrency-limiter.ts';
import { within } from '../../leases/replica/waiting.ts';
import { type Connection, describeRedisError } from './connection.ts';
import { type Keys, parseTicket } from './keys.ts';

export interface DueTicket {
  readonly ticket: string;
  readonly at: number;
}

const MAX_BLOCK_SECONDS = 1;

/** Never blocks for long, so that a connection that is silent for longer is known to be dead. */
class WatchfulWorker extends Worker {
  override get maximumBlockTimeout(): number {
    return MAX_BLOCK_SECONDS;
  }
}

const WORKER_OPTIONS = {
  drainDelay: MAX_BLOCK_SECONDS,
  concurrency: LANE_CONCURRENCY,
  // By default a killed worker's job comes back after 60 s, and only once. Running one twice is harmless.
  lockDuration: 2_000,
  stalledInterval: 500,
  maxStalledCount: 1_000,
  runRetryDelay: 250,
};

/** A finished job that stayed would have BullMQ drop the next one with its id. */
const JOB_OPTIONS = { removeOnComplete: true, removeOnFail: true };

/** With Redis away, BullMQ's close waits for it to return. */
const CLOSE_WAIT_MS = 1_000;

/** A BullMQ queue and worker for each lane. A job is only a wake-up call, so losing one is harmless. */
export class Jobs {
  readonly #lanes = new Map<string, { queue: Queue; worker: Worker }>();
  readonly #connection: Connection;
  readonly #keys: Keys;
  readonly #clock: Clock;
  readonly #log: Log;
  #handler: WakeUpHandler | undefined;

  constructor(connection: Connection, keys: Keys, clock: Clock, log: Log) {
    this.#connection = connection;
    this.#keys = keys;
    this.#clock = clock;
    this.#log = log;
  }

  start(handler: WakeUpHandler): void {
    this.#handler = handler;
  }

  /** Also starts this replica's worker for the lane. Never rejects: the sweeper makes up for a failure. */
  async add(lane: string, tickets: readonly DueTicket[]): Promise<void> {
    // During an outage the adds would pile up in memory.
    if (!this.#handler || this.#connection.status !== 'ready') return;
    const { queue } = this.#lanes.get(lane) ?? this.#open(lane, this.#handler);
    if (tickets.length === 0) return;
    const now = this.#clock.now();
    const jobs = tickets.map(({ ticket, at }) => ({
      name: 'wake',
      data: null,
      opts: { ...JOB_OPTIONS, jobId: ticket, delay: Math.max(at - now, 0) },
    }));
    await queue.addBulk(jobs).catch((error: unknown) => this.#report(error));
  }

  async stop(): Promise<void> {
    this.#handler = undefined;
    const closing = [...this.#lanes.values()].flatMap(({ queue, worker }) => [
      worker.close(true),
      queue.close(),
    ]);
    this.#lanes.clear();
    await within(this.#clock, CLOSE_WAIT_MS, Promise.allSettled(closing));
  }

  #open(lane: string, handler: WakeUpHandler): { queue: Queue; worker: Worker } {
    // BullMQ keeps the colon for itself.
    const name = lane.replaceAll(':', '%3A');
    // With `skipVersionCheck`, workers would sleep in whole seconds and wake up to a second late.
    const shared = { connection: this.#connection, prefix: this.#keys.queuePrefix };
    const queue = new Queue(name, { ...shared, streams: { events: { maxLen: 10 } } });
    const worker = new WatchfulWorker(name, (job, token) => wake(handler, job, token), {
      ...shared,
      ...WORKER_OPTIONS,
    });
    queue.on('error', (error) => this.#report(error));
    worker.on('error', (error) => this.#report(error));
    this.#lanes.set(lane, { queue, worker });
    // One that fails to start stays broken, so the next sweep must open the lane afresh.
    Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]).catch((error: unknown) => {
      if (!this.#lanes.delete(lane)) return;
      this.#log.error({ lane, cause: describeRedisError(error) }, 'queue failed to start');
      void Promise.allSettled([worker.close(true), queue.close()]);
    });
    return { queue, worker };
  }

  #report(error: unknown): void {
    this.#log.debug({ cause: describeRedisError(error) }, 'queue error');
  }
}

async function wake(handler: WakeUpHandler, job: Job, token: string | undefined): Promise<void> {
  const { id, version } = parseTicket(job.id ?? '');
  const againInMs = await handler(id, version);
  if (againInMs === null) return;
  // Adding it anew would be dropped, since its id is in use until this handler returns.
  await job.moveToDelayed(Date.now() + againInMs, token);
  throw new DelayedError();
}
