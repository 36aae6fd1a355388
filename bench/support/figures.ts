import { cpus, totalmem } from 'node:os';

export function quantile(values: readonly number[], fraction: number): number {
  if (values.length === 0) throw new RangeError('Nothing was measured');
  return values.toSorted((left, right) => left - right)[Math.round((values.length - 1) * fraction)]!;
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

/** Of each round's own ratio, so that a slow spell of the machine cancels out. */
export function medianRatio(ours: readonly number[], theirs: readonly number[]): number {
  return median(ours.map((value, round) => value / theirs[round]!));
}

export function machine(): string {
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${cpus().length} cores of ${cpus()[0]?.model}, ${memory} GiB, Node ${process.version}`;
}

export function show(label: string, figure: string): void {
  console.log(`  ${label.padEnd(44)} ${figure}`);
}

/** A miss fails the benchmark. */
export function hold(label: string, figure: string, target: string, isMet: boolean): void {
  show(label, `${figure.padEnd(34)} ${isMet ? 'meets' : 'MISSES'} ${target}`);
  if (!isMet) process.exitCode = 1;
}

/** Measures each contender once a round, in an order that rotates. The first round only warms up. */
export async function interleave<Name extends string>(
  rounds: number,
  contenders: Record<Name, () => Promise<number>>,
  rest?: () => Promise<void>,
): Promise<Record<Name, number[]>> {
  const names = Object.keys(contenders) as Name[];
  const results = Object.fromEntries(names.map((name) => [name, [] as number[]]));
  for (let round = 0; round <= rounds; round++) {
    for (const position of names.keys()) {
      const name = names[(position + round) % names.length]!;
      await rest?.();
      const result = await contenders[name]();
      if (round > 0) results[name]!.push(result);
    }
  }
  return results as Record<Name, number[]>;
}
