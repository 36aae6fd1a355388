const STAR = 0x2a;
/** Shorter than any secret, so that output never outgrows its input. */
const MASK_BYTES = 3;

/** The length of the window that a search starts from. Masking anything shorter would garble ordinary output. */
export const MIN_MASKED_BYTES = 4;

/** Hashes four bytes to 16 bits. */
function slotOf(window: number): number {
  return Math.imul(window, 0x9e3779b1) >>> 16;
}

/** A call into native code costs as much as comparing this many bytes here. */
const INLINE_BYTES = 32;

function agree(data: Buffer, at: number, secret: Buffer, length: number): boolean {
  for (let offset = Math.min(length, INLINE_BYTES) - 1; offset >= MIN_MASKED_BYTES; offset--) {
    if (data[at + offset] !== secret[offset]) return false;
  }
  return length <= INLINE_BYTES || data.compare(secret, 0, length, at, at + length) === 0;
}

/**
 * Replaces each stretch of a byte stream that secrets cover with `***`, however the stream is cut into
 * chunks. It holds back only an end that could still become a secret, so its memory is that of the longest.
 */
export class Masker {
  readonly #secretsByStart = new Map<number, Buffer[]>();
  /** Rules out nearly every position without a look into the map. */
  readonly #mayStart = new Uint8Array(1 << 16);
  readonly #shortStarts = new Set<string>();
  #held: Buffer = Buffer.alloc(0);
  /** How many of the held bytes an earlier secret covers. */
  #heldCovered = 0;
  #endsInMask = false;

  constructor(secrets: Iterable<string>) {
    for (const text of new Set(secrets)) {
      const secret = Buffer.from(text);
      if (secret.length < MIN_MASKED_BYTES) continue;
      const start = secret.readInt32BE(0);
      this.#secretsByStart.set(start, [...(this.#secretsByStart.get(start) ?? []), secret]);
      this.#mayStart[slotOf(start)] = 1;
      for (let length = 1; length < MIN_MASKED_BYTES; length++)
        this.#shortStarts.add(secret.toString('latin1', 0, length));
    }
  }

  /** Returns all that can be passed on so far. */
  push(chunk: Buffer): Buffer {
    return this.#mask(this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk, false);
  }

  end(): Buffer {
    return this.#mask(this.#held, true);
  }

  /** The first position from `from` at which a secret may start, or else the first with too few bytes after it. */
  #nextCandidate(data: Buffer, from: number): number {
    const mayStart = this.#mayStart;
    let at = from;
    if (at + MIN_MASKED_BYTES > data.length) return at;
    for (let window = data.readUIntBE(at, 3); at + MIN_MASKED_BYTES <= data.length; at++) {
      window = (window << 8) | (data[at + 3] as number);
      if (mayStart[slotOf(window)] === 1) break;
    }
    return at;
  }

  /** The length of the longest secret at a position: 0 for none, and -1 if that depends on bytes to come. */
  #matchAt(data: Buffer, at: number, isLast: boolean): number {
    const rest = data.length - at;
    if (rest < MIN_MASKED_BYTES)
      return !isLast && this.#shortStarts.has(data.toString('latin1', at)) ? -1 : 0;
    let longest = 0;
    for (const secret of this.#secretsByStart.get(data.readInt32BE(at)) ?? []) {
      const compared = Math.min(secret.length, rest);
      if (!agree(data, at, secret, compared)) continue;
      if (compared === secret.length) longest = Math.max(longest, compared);
      else if (!isLast) return -1;
    }
    return longest;
  }

  #mask(data: Buffer, isLast: boolean): Buffer {
    const output = Buffer.from(data);
    let written = 0;
    // Everything before this has been passed on or masked.
    let done = this.#heldCovered;
    const passUpTo = (end: number): void => {
      if (end <= done) return;
      if (written !== done) output.copyWithin(written, done, end);
      written += end - done;
      done = end;
      this.#endsInMask = false;
    };

    let at = this.#nextCandidate(data, 0);
    // Every position is tried, also inside a secret, since another may overlap it.
    for (; at < data.length; at = this.#nextCandidate(data, at + 1)) {
      const length = this.#matchAt(data, at, isLast);
      if (length < 0) break;
      if (length === 0) continue;
      passUpTo(at);
      for (let count = this.#endsInMask ? 0 : MASK_BYTES; count > 0; count--) output[written++] = STAR;
      done = Math.max(done, at + length);
      this.#endsInMask = true;
    }
    passUpTo(at);
    this.#held = Buffer.from(data.subarray(at));
    this.#heldCovered = done - at;
    return output.subarray(0, written);
  }
}
