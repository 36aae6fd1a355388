import { createHash } from 'node:crypto';

/** A fixed-length name for the store, so that no claim's text becomes part of a key. */
export function keyOf(...parts: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}
