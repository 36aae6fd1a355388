/**
 * Collects items and handles them together: at the end of the current turn of the event loop,
 * when the process exits, or on `flush`, whichever comes first.
 */
export class Batch<Item> {
  /** The `flush` of every batch that holds items. */
  static readonly #pendingFlushes = new Set<() => void>();
  readonly #handleItems: (items: Item[]) => void;
  #items: Item[] = [];

  static {
    process.on('exit', () => Batch.#flushAll());
  }

  constructor(handleItems: (items: Item[]) => void) {
    this.#handleItems = handleItems;
  }

  /** Flushing one batch may fill another, which is flushed too: a loop over a Set visits entries added meanwhile. */
  static #flushAll(this: void): void {
    for (const flush of Batch.#pendingFlushes) flush();
  }

  write(item: Item): void {
    if (Batch.#pendingFlushes.size === 0) setImmediate(Batch.#flushAll);
    Batch.#pendingFlushes.add(this.flush);
    this.#items.push(item);
  }

  readonly flush = (): void => {
    const items = this.#items;
    this.#items = [];
    Batch.#pendingFlushes.delete(this.flush);
    if (items.length > 0) this.#handleItems(items);
  };
}
