/** Time, in milliseconds since the epoch. Every replica follows the store's clock, so all replicas agree. */
export interface Clock {
  now(): number;
  /** Calls back once, after the delay. The returned function cancels the call. */
  after(delayMs: number, callback: () => void): () => void;
}
