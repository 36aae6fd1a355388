import type { Clock } from '../../leases/ports/clock.ts';
import { systemClock } from '../system-clock.ts';

/** Redis's time, on which all broker replicas agree. Between readings, this process's monotonic clock advances it. */
export class RedisClock implements Clock {
  readonly #readRedisTime: () => Promise<number>;
  /** Redis's time minus `performance.now()`. */
  #offsetMs = performance.timeOrigin;

  constructor(readRedisTime: () => Promise<number>) {
    this.#readRedisTime = readRedisTime;
  }

  now(): number {
    return Math.round(performance.now() + this.#offsetMs);
  }

  after(delayMs: number, callback: () => void): () => void {
    return systemClock.after(delayMs, callback);
  }

  /**
   * Redis read its clock at some moment between the request and the reply, which gives a range for the offset.
   * The offset changes only if it is outside that range, so a slow reply does not make the clock jump.
   */
  async synchronize(): Promise<void> {
    const requestedAt = performance.now();
    const redisTime = await this.#readRedisTime();
    const minOffsetMs = redisTime - performance.now();
    // The reading is rounded down to a whole millisecond.
    const maxOffsetMs = redisTime + 1 - requestedAt;
    this.#offsetMs = Math.min(Math.max(this.#offsetMs, minOffsetMs), maxOffsetMs);
  }
}
