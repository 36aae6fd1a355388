const UNITS = [
  ['d', 86_400],
  ['h', 3_600],
  ['m', 60],
  ['s', 1],
] as const;

/** In its two largest units, as in `4m 20s`. */
export function span(milliseconds: number): string {
  const seconds = Math.max(Math.floor(milliseconds / 1000), 0);
  const parts = UNITS.map(
    ([unit, size], at) => `${Math.floor((seconds % (UNITS[at - 1]?.[1] ?? Infinity)) / size)}${unit}`,
  );
  const first = UNITS.findIndex(([, size]) => seconds >= size);
  return first < 0 ? '0s' : parts.slice(first, first + 2).join(' ');
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function pairs(values: Readonly<Record<string, unknown>>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${textOf(value)}`)
    .join(' · ');
}

export function holderOf({ identity, name }: { identity: string | null; name: string | null }): string {
  return name ?? identity ?? 'an unknown caller';
}
