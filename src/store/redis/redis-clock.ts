import type { Clock } from '../../leases/ports/clock.ts';
import { after } from '../system-clock.ts';

/** Redis's time, read now and then and carried forward on this process's monotonic clock. */
export class RedisClock implements Clock {
  readonly after = after;
  readonly #readTime: () => Promise<number>;
  #offsetMs = performance.timeOrigin;

  constructor(readTime: () => Promise<number>) {
    this.#readTime = readTime;
  }

  now(): number {
    return Math.round(performance.now() + this.#offsetMs);
  }

  /** Redis read its clock between question and answer. The offset moves only as far as that demands. */
  async synchronize(): Promise<void> {
    const askedAt = performance.now();
    const time = await this.#readTime();
    const answeredAt = performance.now();
    this.#offsetMs = Math.min(Math.max(this.#offsetMs, time - answeredAt), time + 1 - askedAt);
  }
}
