import type { Clock } from '../../leases/ports/clock.ts';
import { answered, type Connection } from './connection.ts';
import type { DueTicket, Jobs } from './jobs.ts';
import { type Keys, reminderOf } from './keys.ts';

export const SWEEP_INTERVAL_MS = 250;

/**
 * Jobs exist only for what is due this soon, so a lease that is closed first never has one, nor has work that a
 * request finishes itself.
 */
const LOOK_AHEAD_MS = 750;

/** A save adds its own job if the sweeper may have passed its time already. */
export const SAVE_AHEAD_MS = LOOK_AHEAD_MS + 250;

/** A record that is this late may have lost its job. If it has not, BullMQ drops the duplicate. */
const OVERDUE_MS = 250;

/**
 * A record that is this late gets a second job, under another id. Its first may be held by a dead worker, or
 * be far in the future: BullMQ times a job by the clock of the host that added it.
 */
const REMIND_MS = 1_000;

/** Tickets per lane, range and sweep. */
const BATCH = 1_000;

interface Progress {
  /** Jobs have been added for everything due before this time, and for `skip` tickets due at it. */
  aheadFrom: number;
  aheadSkip: number;
  /** Rotates through a long backlog, so that its head cannot hide a lost job behind it. */
  overdueSkip: number;
}

/** Makes jobs from the due index: those that are coming up, and those that were lost. */
export class Sweeper {
  readonly #progress = new Map<string, Progress>();
  readonly #connection: Connection;
  readonly #keys: Keys;
  readonly #clock: Clock;
  readonly #jobs: Jobs;

  constructor(connection: Connection, keys: Keys, clock: Clock, jobs: Jobs) {
    this.#connection = connection;
    this.#keys = keys;
    this.#clock = clock;
    this.#jobs = jobs;
  }

  async sweep(): Promise<void> {
    const lanes = await answered(this.#connection.smembers(this.#keys.lanes));
    await Promise.all(lanes.map((lane) => this.#sweepLane(lane)));
  }

  /** After an outage, jobs that were added ahead may be gone, and adds may have been skipped. */
  startOver(): void {
    this.#progress.clear();
  }

  async #sweepLane(lane: string): Promise<void> {
    const now = this.#clock.now();
    const overdueAt = now - OVERDUE_MS;
    const progress = this.#progress.get(lane) ?? { aheadFrom: overdueAt, aheadSkip: 0, overdueSkip: 0 };
    this.#progress.set(lane, progress);
    const horizon = now + LOOK_AHEAD_MS;
    const [overdue, ahead] = await Promise.all([
      this.#range(lane, '-inf', overdueAt, progress.overdueSkip),
      this.#range(lane, progress.aheadFrom, horizon, progress.aheadSkip),
    ]);

    progress.overdueSkip = overdue.length < BATCH ? 0 : progress.overdueSkip + BATCH;
    const reached = ahead.length < BATCH ? horizon + 1 : (ahead.at(-1)?.at ?? horizon);
    const atReached = ahead.filter(({ at }) => at === reached).length;
    progress.aheadSkip = atReached + (reached === progress.aheadFrom ? progress.aheadSkip : 0);
    progress.aheadFrom = reached;
    const retried = overdue.map(({ ticket, at }) => ({
      ticket: now - at < REMIND_MS ? ticket : reminderOf(ticket),
      at,
    }));
    await this.#jobs.add(lane, [...retried, ...ahead]);
  }

  async #range(lane: string, from: number | '-inf', to: number, skip: number): Promise<DueTicket[]> {
    const key = this.#keys.due(lane);
    const flat = await answered(
      this.#connection.zrangebyscore(key, from, to, 'WITHSCORES', 'LIMIT', skip, BATCH),
    );
    return flat.flatMap((ticket, position) =>
      position % 2 === 0 ? { ticket, at: Number(flat[position + 1]) } : [],
    );
  }
}
