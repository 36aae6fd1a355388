/** Time, in milliseconds since the epoch. Every replica reads the store's clock, so they agree. */
export interface Clock {
  now(): number;
  /** Calls back once after the delay. The returned function cancels the call. */
  after(delayMs: number, callback: () => void): () => void;
}
