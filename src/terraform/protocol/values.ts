// Terraform's values as msgpack carries them.
import { decode, encode, ExtData } from '@msgpack/msgpack';

/** A value that is not known until apply. */
export type Unknown = ExtData;
export const UNKNOWN: Unknown = new ExtData(0, new Uint8Array(1));

/**
 * A value of any type, as its type in JSON and then the value. Keep it opaque: a number may arrive as
 * text or as a bigint, and only its type says that it is one.
 */
export type Dynamic = readonly [type: Uint8Array, value: unknown] | Unknown | null;

/** Without this, integers above 2^53 would be rounded. */
const OPTIONS = { useBigInt64: true };

export function decodeValue(bytes: Uint8Array | undefined): unknown {
  return bytes?.length ? decode(bytes, OPTIONS) : null;
}

export function encodeValue(value: unknown): Uint8Array {
  return encode(value, { ...OPTIONS, maxDepth: 1_000 });
}

/** Extension 0 is a plain unknown, and 12 one with refinements. */
export function isUnknown(value: unknown): value is Unknown {
  return value instanceof ExtData;
}

/** Every string, number, null and unknown inside a value. */
export function leavesOf(value: unknown): unknown[] {
  const isCollection =
    typeof value === 'object' && value !== null && !isUnknown(value) && !(value instanceof Uint8Array);
  return isCollection ? Object.values(value).flatMap(leavesOf) : [value];
}

export function isWhollyKnown(value: unknown): boolean {
  return !leavesOf(value).some(isUnknown);
}

/** A null may or may not come with a type. */
export function isNull(value: Dynamic): boolean {
  return value === null || (!isUnknown(value) && value[1] === null);
}

/** False if either is unknown. Terraform encodes equal values alike, so their bytes can be compared. */
export function isSame(left: Dynamic, right: Dynamic): boolean {
  if (isNull(left) || isNull(right)) return isNull(left) && isNull(right);
  return isWhollyKnown(left) && Buffer.compare(encodeValue(left), encodeValue(right)) === 0;
}
