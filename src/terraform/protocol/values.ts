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

/** The library drops a byte order mark from the start of a long string. Its raw bytes still have it. */
function withMarks(value: unknown, raw: unknown): unknown {
  if (typeof value === 'string') return raw instanceof Uint8Array ? Buffer.from(raw).toString() : value;
  if (!isCollection(value) || !isCollection(raw)) return value;
  const rawItems = Object.values(raw);
  const items = Object.entries(value).map(([key, item], at) => [key, withMarks(item, rawItems[at])] as const);
  return Array.isArray(value) ? items.map(([, item]) => item) : Object.fromEntries(items);
}

export function decodeValue(bytes: Uint8Array | undefined): unknown {
  if (!bytes?.length) return null;
  const value = decode(bytes, OPTIONS);
  return Buffer.from(bytes).includes('\uFEFF')
    ? withMarks(value, decode(bytes, { ...OPTIONS, rawStrings: true }))
    : value;
}

export function encodeValue(value: unknown): Uint8Array {
  return encode(value, { ...OPTIONS, maxDepth: 1_000 });
}

/** Extension 0 is a plain unknown, and 12 one with refinements. */
export function isUnknown(value: unknown): value is Unknown {
  return value instanceof ExtData;
}

function isCollection(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null && !isUnknown(value) && !(value instanceof Uint8Array);
}

/** Every string, number, null and unknown inside a value. */
export function leavesOf(value: unknown): unknown[] {
  return isCollection(value) ? Object.values(value).flatMap(leavesOf) : [value];
}

export function isWhollyKnown(value: unknown): boolean {
  return !leavesOf(value).some(isUnknown);
}

/** A null may or may not come with a type. */
export function isNull(value: Dynamic): boolean {
  return value === null || (!isUnknown(value) && value[1] === null);
}

/** For values of one type. A computed fraction comes as a float from the configuration, and as text from state. */
function isEqual(left: unknown, right: unknown): boolean {
  if (left instanceof Uint8Array && right instanceof Uint8Array) return Buffer.compare(left, right) === 0;
  if (isCollection(left) && isCollection(right)) {
    const keys = Object.keys(left);
    return (
      keys.length === Object.keys(right).length &&
      keys.every((key) => Object.hasOwn(right, key) && isEqual(left[key], right[key]))
    );
  }
  const isScalar = (value: unknown): boolean => ['number', 'bigint', 'string'].includes(typeof value);
  const hasFloat = typeof left === 'number' || typeof right === 'number';
  return hasFloat && isScalar(left) && isScalar(right) ? Number(left) === Number(right) : left === right;
}

/** False if either is unknown. */
export function isSame(left: Dynamic, right: Dynamic): boolean {
  if (isNull(left) || isNull(right)) return isNull(left) && isNull(right);
  return isWhollyKnown(left) && isEqual(left, right);
}
