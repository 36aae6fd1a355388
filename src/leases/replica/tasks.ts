/** The work that this replica has in flight, which may outlast the request that began it. */
export class Tasks {
  readonly #running = new Set<Promise<unknown>>();
  readonly #shared = new Map<string, Promise<unknown>>();
  readonly #onError: (error: unknown) => void;
  #draining = false;

  /** `onError` sees every failure, since the request that began the work may have stopped listening. */
  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  get draining(): boolean {
    return this.#draining;
  }

  track<T>(work: Promise<T>): Promise<T> {
    const settled: Promise<unknown> = work.catch(this.#onError).finally(() => this.#running.delete(settled));
    this.#running.add(settled);
    return work;
  }

  /** Starts the work, unless work under the same key is in flight: then its result is shared. */
  share<T>(key: string, start: () => Promise<T>): Promise<T> {
    const inFlight = this.#shared.get(key) as Promise<T> | undefined;
    if (inFlight) return inFlight;
    const work = start().finally(() => this.#shared.delete(key));
    this.#shared.set(key, work);
    return work;
  }

  async drain(): Promise<void> {
    this.#draining = true;
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
