// Reads values out of parsed JSON or YAML of an unknown shape: claims, webhook events and services' replies.

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether the value is an object with keys, as opposed to a list, null or a scalar. */
export function isMapping(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value under a path of keys, or undefined. The keys are separate arguments because a key may hold a dot. */
export function valueAt(root: unknown, ...path: readonly string[]): unknown {
  return path.reduce(
    (value, key) => (isMapping(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    root,
  );
}

/** A string, number or boolean as text. CI systems write the same id as a string in tokens and a number in events. */
export function asText(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
    ? String(value)
    : undefined;
}

/** The string, number or boolean under a path of keys, as text. */
export function textAt(root: unknown, ...path: readonly string[]): string | undefined {
  return asText(valueAt(root, ...path));
}

/** The value under a path of keys, only if that value is a string. */
export function stringAt(root: unknown, ...path: readonly string[]): string | undefined {
  const value = valueAt(root, ...path);
  return typeof value === 'string' ? value : undefined;
}

/** The list under a path of keys. Empty if the value there is not a list. */
export function listAt(root: unknown, ...path: readonly string[]): unknown[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value : [];
}
