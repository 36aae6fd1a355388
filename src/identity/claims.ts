export type Claims = Readonly<Record<string, unknown>>;

export function isMapping(value: unknown): value is Claims {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value under a path of keys, in claims or in an event. Keys are given apart, since one may hold a dot. */
export function valueAt(root: unknown, ...path: readonly string[]): unknown {
  return path.reduce(
    (value, key) => (isMapping(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    root,
  );
}

/** An id is a string in a token and a number in an event, so both are read as text. */
export function asText(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
    ? String(value)
    : undefined;
}

export function textAt(root: unknown, ...path: readonly string[]): string | undefined {
  return asText(valueAt(root, ...path));
}

export function listAt(root: unknown, ...path: readonly string[]): unknown[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value : [];
}
