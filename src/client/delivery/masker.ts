const STAR = 0x2a;

/** The length of `***`. Shorter than any masked secret, so the output is never longer than the input. */
const MASK_BYTES = 3;

/**
 * The length of the shortest secret that is masked, and of the prefix by which secrets are looked up.
 * Masking anything shorter would garble ordinary output.
 */
export const MIN_MASKED_BYTES = 4;

/** Up to this many bytes, a loop in JavaScript compares faster than a call into native code. */
const MAX_INLINE_COMPARE_BYTES = 32;

/** Results of `#matchAt`, besides a secret's length. */
const NO_MATCH = 0;
const NEEDS_MORE_INPUT = -1;

/** Hashes a prefix of four bytes to 16 bits. */
function hashPrefix(prefix: number): number {
  return Math.imul(prefix, 0x9e3779b1) >>> 16;
}

/**
 * Whether the data at a position equals the secret's first `length` bytes, given that the prefixes are equal.
 */
function matchesAfterPrefix(data: Buffer, at: number, secret: Buffer, length: number): boolean {
  for (let offset = Math.min(length, MAX_INLINE_COMPARE_BYTES) - 1; offset >= MIN_MASKED_BYTES; offset--) {
    if (data[at + offset] !== secret[offset]) return false;
  }
  return length <= MAX_INLINE_COMPARE_BYTES || data.compare(secret, 0, length, at, at + length) === 0;
}

/**
 * Replaces secrets in a byte stream with `***`, however the stream is cut into chunks. Secrets that touch or
 * overlap get a single `***`. Only trailing bytes that could be the start of a secret are held back, so
 * memory use is bounded by the longest secret.
 */
export class Masker {
  readonly #secretsByPrefix = new Map<number, Buffer[]>();
  /** 1 at the hash of each secret's prefix. Rules out nearly every position without a lookup in the map. */
  readonly #prefixFilter = new Uint8Array(1 << 16);
  /** The first one, two and three bytes of each secret, for a chunk that ends in the middle of a prefix. */
  readonly #partialPrefixes = new Set<string>();
  /** The bytes that were held back from the previous chunk. */
  #pending: Buffer = Buffer.alloc(0);
  /** How many of the pending bytes belong to a secret that has already been masked. */
  #pendingMaskedBytes = 0;
  #outputEndsInMask = false;

  constructor(secrets: Iterable<string>) {
    for (const text of new Set(secrets)) {
      const secret = Buffer.from(text);
      if (secret.length < MIN_MASKED_BYTES) continue;
      const prefix = secret.readInt32BE(0);
      this.#secretsByPrefix.set(prefix, [...(this.#secretsByPrefix.get(prefix) ?? []), secret]);
      this.#prefixFilter[hashPrefix(prefix)] = 1;
      for (let length = 1; length < MIN_MASKED_BYTES; length++)
        this.#partialPrefixes.add(secret.toString('latin1', 0, length));
    }
  }

  /** Takes the next chunk, and returns the masked output that is safe to pass on so far. */
  push(chunk: Buffer): Buffer {
    return this.#mask(this.#pending.length > 0 ? Buffer.concat([this.#pending, chunk]) : chunk, false);
  }

  /** Ends the stream, and returns the rest of the output. */
  end(): Buffer {
    return this.#mask(this.#pending, true);
  }

  /**
   * The next position at which a secret may start. Positions too near the end for a whole prefix all count.
   */
  #nextCandidate(data: Buffer, from: number): number {
    const filter = this.#prefixFilter;
    let at = from;
    if (at + MIN_MASKED_BYTES > data.length) return at;
    for (let prefix = data.readUIntBE(at, 3); at + MIN_MASKED_BYTES <= data.length; at++) {
      prefix = (prefix << 8) | (data[at + 3] as number);
      if (filter[hashPrefix(prefix)] === 1) break;
    }
    return at;
  }

  /** The length of the longest secret that starts at a position, or `NO_MATCH`, or `NEEDS_MORE_INPUT`. */
  #matchAt(data: Buffer, at: number, isEndOfStream: boolean): number {
    const available = data.length - at;
    if (available < MIN_MASKED_BYTES) {
      const mayStartSecret = !isEndOfStream && this.#partialPrefixes.has(data.toString('latin1', at));
      return mayStartSecret ? NEEDS_MORE_INPUT : NO_MATCH;
    }
    let longest = NO_MATCH;
    for (const secret of this.#secretsByPrefix.get(data.readInt32BE(at)) ?? []) {
      const compared = Math.min(secret.length, available);
      if (!matchesAfterPrefix(data, at, secret, compared)) continue;
      if (compared === secret.length) longest = Math.max(longest, compared);
      else if (!isEndOfStream) return NEEDS_MORE_INPUT;
    }
    return longest;
  }

  #mask(data: Buffer, isEndOfStream: boolean): Buffer {
    // The output starts as a copy of the input, and is compacted in place.
    const output = Buffer.from(data);
    let written = 0;
    // The input before this position has been passed through or masked.
    let consumed = this.#pendingMaskedBytes;
    const passThroughUpTo = (end: number): void => {
      if (end <= consumed) return;
      if (written !== consumed) output.copyWithin(written, consumed, end);
      written += end - consumed;
      consumed = end;
      this.#outputEndsInMask = false;
    };

    let at = this.#nextCandidate(data, 0);
    // Positions inside a secret are tried too, because a second secret may overlap the first.
    for (; at < data.length; at = this.#nextCandidate(data, at + 1)) {
      const length = this.#matchAt(data, at, isEndOfStream);
      if (length === NEEDS_MORE_INPUT) break;
      if (length === NO_MATCH) continue;
      passThroughUpTo(at);
      if (!this.#outputEndsInMask) for (let count = 0; count < MASK_BYTES; count++) output[written++] = STAR;
      consumed = Math.max(consumed, at + length);
      this.#outputEndsInMask = true;
    }
    passThroughUpTo(at);
    this.#pending = Buffer.from(data.subarray(at));
    this.#pendingMaskedBytes = consumed - at;
    return output.subarray(0, written);
  }
}
