const DURATION = /^(?=.)(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?(?:(\d+)ms)?$/;

/** The length of each unit, in the order of the pattern's groups. */
const UNITS_MS = [86_400_000, 3_600_000, 60_000, 1_000, 1];

function parseDurationMs(text: string): number | undefined {
  const counts = DURATION.exec(text)?.slice(1);
  return counts && UNITS_MS.reduce((sum, unitMs, unit) => sum + Number(counts[unit] ?? 0) * unitMs, 0);
}

/** Reads a duration that a user typed, such as `30s`, `5m` or `1h30m`. Undefined for any other text. */
export function parseDurationSeconds(text: string): number | undefined {
  const ms = parseDurationMs(text);
  return ms === undefined ? undefined : ms / 1000;
}

/** Reads a duration that is known to be valid, such as one that the configuration's schema has accepted. */
export function durationMs(text: string): number {
  const ms = parseDurationMs(text);
  if (ms === undefined) throw new RangeError('The text is not a duration');
  return ms;
}
