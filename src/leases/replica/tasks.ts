/** The work that this replica has in flight. Such work can outlast its request, and a clean stop waits for it. */
export class Tasks {
  readonly #running = new Set<Promise<unknown>>();
  readonly #shared = new Map<string, Promise<unknown>>();
  readonly #onError: (error: unknown) => void;
  #isDraining = false;

  /** `onError` sees every failure of tracked work, because the request may have stopped waiting for the result. */
  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  /** True once the replica has begun to stop. */
  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Makes `drain` wait for the work. Returns the same promise. */
  track<T>(work: Promise<T>): Promise<T> {
    const done: Promise<unknown> = work.catch(this.#onError).finally(() => this.#running.delete(done));
    this.#running.add(done);
    return work;
  }

  /** Starts the work, unless work with the same key is already in flight. Then returns the result of that work. */
  singleFlight<T>(key: string, start: () => Promise<T>): Promise<T> {
    const inFlight = this.#shared.get(key) as Promise<T> | undefined;
    if (inFlight) return inFlight;
    const work = start().finally(() => this.#shared.delete(key));
    this.#shared.set(key, work);
    return work;
  }

  /** Like `singleFlight`, for the work that one version of a record calls for. A request and a wake-up often race. */
  oncePerVersion<T>(
    record: { readonly id: string; readonly version: number },
    start: () => Promise<T>,
  ): Promise<T> {
    return this.singleFlight(`${record.id}.${record.version}`, start);
  }

  /** Waits until no tracked work is left, including work that starts meanwhile. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
