import type { Clock } from '../../leases/ports/clock.ts';
import { awaitReply } from './connection.ts';
import { backupJobIdOf, type Keys } from './keys.ts';
import type { ScriptedConnection } from './scripts.ts';
import type { WakeUp, WakeUpQueue } from './wake-up-queue.ts';

export const SWEEP_INTERVAL_MS = 250;

/**
 * How far ahead of its due time a record gets a wake-up. Queuing this late saves most wake-ups:
 * a lease that is closed before its renewal never gets one, nor does work that a request finishes itself.
 */
const LOOK_AHEAD_MS = 750;

/** A commit queues the wake-up itself for a record that is due this soon, since the sweeper's cursor may be past it. */
export const QUEUE_ON_COMMIT_MS = LOOK_AHEAD_MS + 250;

/** A record that is this late may have lost its wake-up, which is queued again. BullMQ drops a duplicate. */
const REQUEUE_AFTER_MS = 250;

/**
 * A record that is this late gets a backup wake-up under another job id. The first wake-up may be held by a dead
 * worker, or be set far in the future, because BullMQ times a queue job by the clock of the host that added the job.
 */
const BACKUP_AFTER_MS = 1_000;

/** The most overdue records, and the most upcoming records, that one sweep reads from one lane. */
const PAGE_SIZE = 1_000;

/** Where the next sweep of a lane starts to read. */
interface Cursor {
  /** Every record that is due before this time has had its wake-up queued. */
  upcomingFrom: number;
  /** How many of the records that are due exactly at `upcomingFrom` have had theirs queued too. */
  upcomingOffset: number;
  /** Cycles through a long backlog, so that the first page cannot hide a lost wake-up on a later page. */
  overdueOffset: number;
}

/**
 * Queues wake-ups from each lane's due index, for records that are about to be due and for records that are overdue.
 * The due index is the source of truth, so a wake-up that BullMQ loses is replaced by a later sweep.
 */
export class Sweeper {
  #cursors = new Map<string, Cursor>();
  readonly #connection: ScriptedConnection;
  readonly #keys: Keys;
  readonly #clock: Clock;
  readonly #queue: WakeUpQueue;

  constructor(connection: ScriptedConnection, keys: Keys, clock: Clock, queue: WakeUpQueue) {
    this.#connection = connection;
    this.#keys = keys;
    this.#clock = clock;
    this.#queue = queue;
  }

  async sweep(): Promise<void> {
    const keys = this.#keys;
    const until = this.#clock.now() + LOOK_AHEAD_MS;
    const lanes = await awaitReply(this.#connection.listDueLanes(keys.lanes, keys.dueIndex(''), until));
    const dueLanes = new Set(lanes);
    this.#cursors = new Map([...this.#cursors].filter(([lane]) => dueLanes.has(lane)));
    await Promise.all(
      lanes.filter((lane) => this.#queue.roomIn(lane) > 0).map((lane) => this.#sweepLane(lane)),
    );
  }

  /** Forgets what has been queued. During an outage, queued wake-ups may be lost and new wake-ups are skipped. */
  resetCursors(): void {
    this.#cursors.clear();
  }

  async #sweepLane(lane: string): Promise<void> {
    const now = this.#clock.now();
    const overdueUntil = now - REQUEUE_AFTER_MS;
    const upcomingUntil = now + LOOK_AHEAD_MS;
    const cursor = this.#cursors.get(lane) ?? {
      upcomingFrom: overdueUntil,
      upcomingOffset: 0,
      overdueOffset: 0,
    };
    this.#cursors.set(lane, cursor);
    const [overdue, upcoming] = await Promise.all([
      this.#readPage(lane, '-inf', overdueUntil, cursor.overdueOffset),
      this.#readPage(lane, cursor.upcomingFrom, upcomingUntil, cursor.upcomingOffset),
    ]);

    // Only as many overdue records are queued as the lane has room for. The next sweep goes on from the first other.
    const idle = overdue.filter(({ jobId }) => !this.#queue.isInFlight(lane, jobId));
    const room = this.#queue.roomIn(lane);
    const firstLeftOut = idle[room];
    const readCount = firstLeftOut ? overdue.indexOf(firstLeftOut) : overdue.length;
    cursor.overdueOffset = firstLeftOut || readCount === PAGE_SIZE ? cursor.overdueOffset + readCount : 0;
    // A full page may end among records with the same due time, so the next page starts at that time.
    const nextFrom =
      upcoming.length < PAGE_SIZE ? upcomingUntil + 1 : (upcoming.at(-1)?.dueAt ?? upcomingUntil);
    const readAtNextFrom = upcoming.filter(({ dueAt }) => dueAt === nextFrom).length;
    cursor.upcomingOffset = readAtNextFrom + (nextFrom === cursor.upcomingFrom ? cursor.upcomingOffset : 0);
    cursor.upcomingFrom = nextFrom;

    const requeued = idle.slice(0, room).map(({ jobId, dueAt }) => ({
      jobId: now - dueAt < BACKUP_AFTER_MS ? jobId : backupJobIdOf(jobId),
      dueAt,
    }));
    // The sweep does not wait for the queue, whose connection may hang.
    void this.#queue.add(lane, [...requeued, ...upcoming]);
  }

  async #readPage(lane: string, from: number | '-inf', until: number, offset: number): Promise<WakeUp[]> {
    const key = this.#keys.dueIndex(lane);
    const membersAndScores = await awaitReply(
      this.#connection.zrangebyscore(key, from, until, 'WITHSCORES', 'LIMIT', offset, PAGE_SIZE),
    );
    return membersAndScores.flatMap((jobId, position) =>
      position % 2 === 0 ? { jobId, dueAt: Number(membersAndScores[position + 1]) } : [],
    );
  }
}
