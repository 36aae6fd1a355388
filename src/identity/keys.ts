import { createHash } from 'node:crypto';

/** Hashes the parts into 32 hex digits for use in a store key, so that no key contains the text of a claim. */
export function keyOf(...parts: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}
