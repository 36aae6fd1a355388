import { InvalidArgumentError } from 'commander';
import { parseDurationSeconds } from '../util/duration.ts';

export function collect(value: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, value])];
}

/** In seconds. */
export function parseDuration(text: string): number {
  const seconds = parseDurationSeconds(text);
  if (seconds !== undefined) return seconds;
  throw new InvalidArgumentError('It must be a duration such as 30s or 5m.');
}
