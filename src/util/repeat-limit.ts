const WINDOW_MS = 60_000;

/** Beyond this many keys in one window, all further keys count as one. */
const MAX_KEYS = 1_000;

/** Lets only the first few items of each key through in a minute, so that a flood cannot fill the log or the audit. */
export class RepeatLimit<Item> {
  readonly #entries = new Map<string, { admitted: number; leftOut: number; last: Item }>();
  readonly #reportLeftOut: (last: Item, count: number) => void;
  #timer: NodeJS.Timeout | undefined;

  /** At the end of each minute, `reportLeftOut` is called for each key that has had items left out. */
  constructor(reportLeftOut: (last: Item, count: number) => void) {
    this.#reportLeftOut = reportLeftOut;
  }

  /** Whether the item is among the first `max` of its key in this minute. */
  admits(key: string, item: Item, max: number): boolean {
    this.#timer ??= setTimeout(() => this.endWindow(), WINDOW_MS).unref();
    const countedKey = this.#entries.size < MAX_KEYS || this.#entries.has(key) ? key : '';
    const entry = this.#entries.get(countedKey) ?? { admitted: 0, leftOut: 0, last: item };
    this.#entries.set(countedKey, entry);
    entry.last = item;
    const isAdmitted = entry.admitted < max;
    if (isAdmitted) entry.admitted += 1;
    else entry.leftOut += 1;
    return isAdmitted;
  }

  endWindow(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const { last, leftOut } of this.#entries.values())
      if (leftOut > 0) this.#reportLeftOut(last, leftOut);
    this.#entries.clear();
  }
}
