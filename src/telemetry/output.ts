import { destination } from 'pino';

/** Items that are handled together: at the end of this turn of the event loop, at exit, or when asked. */
export class Batch<Item> {
  static readonly #unflushed = new Set<() => void>();
  readonly #handle: (items: Item[]) => void;
  #pending: Item[] = [];

  static {
    process.on('exit', () => Batch.#flushAll());
  }

  constructor(handle: (items: Item[]) => void) {
    this.#handle = handle;
  }

  /** Handling one batch may fill another, which is then handled too. */
  static #flushAll(this: void): void {
    for (const flush of Batch.#unflushed) flush();
  }

  write(item: Item): void {
    if (Batch.#unflushed.size === 0) setImmediate(Batch.#flushAll);
    Batch.#unflushed.add(this.flush);
    this.#pending.push(item);
  }

  readonly flush = (): void => {
    const items = this.#pending;
    this.#pending = [];
    Batch.#unflushed.delete(this.flush);
    if (items.length > 0) this.#handle(items);
  };
}

const streams = new Map<string, Batch<string>>();

/** One for each, so that the log's lines and the audit's share their writes. */
export function standardStream(name: 'stdout' | 'stderr'): Batch<string> {
  const known = streams.get(name);
  if (known) return known;
  const output = destination({ dest: name === 'stdout' ? 1 : 2, sync: true });
  const batch = new Batch<string>((lines) => output.write(lines.join('')));
  streams.set(name, batch);
  return batch;
}
