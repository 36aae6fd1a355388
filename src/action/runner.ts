// The GitHub runner's side of an action: inputs, commands on stdout, and the files that it reads afterwards.
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { UsageError } from '../cli/output.ts';

export function input(name: string): string {
  return (process.env[`INPUT_${name.toUpperCase()}`] ?? '').trim();
}

/** Names apart by commas, spaces or lines. */
export function listInput(name: string): string[] {
  return [
    ...new Set(
      input(name)
        .split(/[\s,]+/)
        .filter(Boolean),
    ),
  ];
}

export function state(name: string): string | undefined {
  return process.env[`STATE_${name}`] || undefined;
}

/** On one line, since after a raw newline the rest would be ordinary output. Resolves once it is written. */
export function command(name: 'add-mask' | 'warning' | 'error', text: string): Promise<void> {
  const escaped = text.replaceAll('%', '%25').replaceAll('\r', '%0D').replaceAll('\n', '%0A');
  return new Promise((resolve) => process.stdout.write(`::${name}::${escaped}\n`, () => resolve()));
}

export function runnerPath(variable: string): string {
  const path = process.env[variable];
  if (path) return path;
  throw new UsageError(`${variable} is not set. This action runs only under a GitHub Actions runner.`);
}

export function append(file: 'GITHUB_PATH' | 'GITHUB_STEP_SUMMARY', text: string): void {
  appendFileSync(runnerPath(file), `${text}\n`);
}

/** The delimiter is random, so that no value can end its entry early and set another. */
export function assign(
  file: 'GITHUB_ENV' | 'GITHUB_STATE' | 'GITHUB_OUTPUT',
  values: Readonly<Record<string, string>>,
): void {
  const entries = Object.entries(values).map(([name, value]) => {
    const delimiter = `sublet_${randomUUID()}`;
    if (value.includes(delimiter)) throw new UsageError(`The value of ${name} holds its own delimiter.`);
    return `${name}<<${delimiter}\n${value}\n${delimiter}\n`;
  });
  appendFileSync(runnerPath(file), entries.join(''));
}
