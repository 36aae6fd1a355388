export interface Entropy {
  /** A random number from 0 up to 1. The number is guessable, so use it only for jitter. */
  fraction(): number;
  /** Unguessable bytes, in hex. */
  hex(bytes: number): string;
}

/** What a sealed value is bound to. The value can be unsealed only with the same binding. */
export interface SealBinding {
  readonly recordId: string;
  /**
   * Set for a value that is needed only during the run's own requests. The run's token is never stored,
   * so the store's data and the sealing key together still cannot unseal such a value.
   */
  readonly runToken?: string;
}

/** Keeps secrets out of the store, by hashing them or by sealing (encrypting) them. */
export interface Sealer {
  /** A fast one-way hash. The hash hides only an input that cannot be guessed, such as a random token. */
  digest(text: string): string;
  seal(text: string, binding: SealBinding): string;
  /** Undefined if no configured key opens the value under this binding. */
  unseal(sealed: string, binding: SealBinding): string | undefined;
}
