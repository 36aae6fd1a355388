import type { Change } from '../leases/ports/store.ts';

export interface IndexDiff {
  readonly leave: readonly string[];
  readonly join: readonly string[];
  readonly counts: readonly (readonly [counter: string, delta: number])[];
}

/** What a change does to the indexes and counters. */
export function indexDiffOf({ before, after }: Change): IndexDiff {
  const was = before?.indexes ?? [];
  const is = after?.indexes ?? [];
  const counts: [string, number][] = [];
  if (before?.counter !== after?.counter) {
    if (before?.counter) counts.push([before.counter, -1]);
    if (after?.counter) counts.push([after.counter, 1]);
  }
  return {
    leave: was.filter((index) => !is.includes(index)),
    join: is.filter((index) => !was.includes(index)),
    counts,
  };
}
