export interface Entropy {
  /** A number in [0, 1), for jitter only. */
  fraction(): number;
  /** Unguessable bytes, in hex. */
  hex(bytes: number): string;
}

/** What a sealed value is tied to. Opening it needs the same binding. */
export interface SealBinding {
  readonly recordId: string;
  /** Set for values that are needed only while the client calls: the sealing key alone cannot open them. */
  readonly runToken?: string;
}

export interface Sealer {
  /** A one-way hash. Fit for unguessable input only. */
  digest(text: string): string;
  seal(text: string, binding: SealBinding): string;
  /** Undefined if no configured key opens the value under this binding. */
  unseal(sealed: string, binding: SealBinding): string | undefined;
}
