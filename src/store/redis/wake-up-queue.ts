import { DelayedError, type Job, Queue, Worker } from 'bullmq';
import type { Clock } from '../../leases/ports/clock.ts';
import type { Log } from '../../leases/ports/observer.ts';
import type { WakeUpHandler } from '../../leases/ports/store.ts';
import { LANE_CONCURRENCY } from '../../leases/replica/concurrency-limiter.ts';
import { within } from '../../leases/replica/waiting.ts';
import { type Connection, describeRedisError } from './connection.ts';
import { type Keys, parseJobId } from './keys.ts';

export interface WakeUp {
  /** Names the record and its version. See `jobIdOf`. */
  readonly jobId: string;
  readonly dueAt: number;
}

interface Lane {
  readonly queue: Queue;
  readonly worker: Worker;
}

const MAX_BLOCK_SECONDS = 1;

/** A worker whose blocking reads are short, so that a connection that stays silent for longer is known to be dead. */
class ShortBlockingWorker extends Worker {
  override get maximumBlockTimeout(): number {
    return MAX_BLOCK_SECONDS;
  }
}

const WORKER_OPTIONS = {
  drainDelay: MAX_BLOCK_SECONDS,
  concurrency: LANE_CONCURRENCY,
  // By default, BullMQ retries the queue job of a killed worker after 60 s, and only once.
  // Running a wake-up twice is harmless, so these settings retry soon and often.
  lockDuration: 2_000,
  stalledInterval: 500,
  maxStalledCount: 1_000,
  runRetryDelay: 250,
};

/** If a finished queue job were kept, BullMQ would drop the next wake-up with the same id as a duplicate. */
const JOB_OPTIONS = { removeOnComplete: true, removeOnFail: true };

/** The longest wait for BullMQ to close. During an outage, BullMQ would wait until Redis is back. */
const CLOSE_WAIT_MS = 1_000;

/**
 * Delivers wake-ups through a BullMQ queue and a worker for each lane. A wake-up carries
 * no state, so losing a wake-up is harmless: the sweeper queues another.
 */
export class WakeUpQueues {
  readonly #lanes = new Map<string, Lane>();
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

  /**
   * Queues the wake-ups. Also starts this replica's worker for the lane, even if the list is empty.
   * Never rejects, because the sweeper makes up for a failure.
   */
  async add(lane: string, wakeUps: readonly WakeUp[]): Promise<void> {
    // During an outage, the commands would pile up in memory.
    if (!this.#handler || this.#connection.status !== 'ready') return;
    const { queue } = this.#lanes.get(lane) ?? this.#startLane(lane, this.#handler);
    if (wakeUps.length === 0) return;
    const now = this.#clock.now();
    const queueJobs = wakeUps.map(({ jobId, dueAt }) => ({
      name: 'wake',
      data: null,
      opts: { ...JOB_OPTIONS, jobId, delay: Math.max(dueAt - now, 0) },
    }));
    await queue.addBulk(queueJobs).catch((error: unknown) => this.#logQueueError(error));
  }

  async stop(): Promise<void> {
    this.#handler = undefined;
    const closing = [...this.#lanes.values()].map(closeLane);
    this.#lanes.clear();
    await within(this.#clock, CLOSE_WAIT_MS, Promise.all(closing));
  }

  #startLane(lane: string, handler: WakeUpHandler): Lane {
    // BullMQ does not allow a colon in a queue's name.
    const name = lane.replaceAll(':', '%3A');
    // Do not add `skipVersionCheck`: workers would then sleep in whole seconds, and wake up to a second late.
    const sharedOptions = { connection: this.#connection, prefix: this.#keys.queuePrefix };
    const queue = new Queue(name, { ...sharedOptions, streams: { events: { maxLen: 10 } } });
    const worker = new ShortBlockingWorker(
      name,
      (queueJob, lockToken) => runWakeUp(handler, queueJob, lockToken),
      {
        ...sharedOptions,
        ...WORKER_OPTIONS,
      },
    );
    queue.on('error', (error) => this.#logQueueError(error));
    worker.on('error', (error) => this.#logQueueError(error));
    const started = { queue, worker };
    this.#lanes.set(lane, started);
    // A queue or worker that fails to start never recovers. Dropping the lane makes the next sweep start it again.
    Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]).catch((error: unknown) => {
      if (!this.#lanes.delete(lane)) return;
      this.#log.error({ lane, cause: describeRedisError(error) }, 'queue failed to start');
      void closeLane(started);
    });
    return started;
  }

  #logQueueError(error: unknown): void {
    this.#log.debug({ cause: describeRedisError(error) }, 'queue error');
  }
}

/** Does not wait for wake-ups in flight, and never rejects. */
async function closeLane({ queue, worker }: Lane): Promise<void> {
  await Promise.allSettled([worker.close(true), queue.close()]);
}

async function runWakeUp(
  handler: WakeUpHandler,
  queueJob: Job,
  lockToken: string | undefined,
): Promise<void> {
  const { id, version } = parseJobId(queueJob.id ?? '');
  const againInMs = await handler(id, version);
  if (againInMs === null) return;
  // The job id is in use until this function returns, so BullMQ would drop a new queue job as a duplicate.
  await queueJob.moveToDelayed(Date.now() + againInMs, lockToken);
  // Tells BullMQ that the queue job was postponed, and has neither completed nor failed.
  throw new DelayedError();
}
