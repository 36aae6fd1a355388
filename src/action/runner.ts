// How an action talks to the GitHub runner: inputs and state in the environment, workflow commands on stdout,
// and files that the runner reads after the step.
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { UsageError } from '../client/errors.ts';

/** Empty if the workflow does not set the input. */
export function getInput(name: string): string {
  return (process.env[`INPUT_${name.toUpperCase()}`] ?? '').trim();
}

/** An input that lists names, separated by commas, spaces or line breaks. Duplicates are dropped. */
export function getListInput(name: string): string[] {
  const names = getInput(name).split(/[\s,]+/);
  return [...new Set(names.filter(Boolean))];
}

/**
 * The state that the main step saves for the post step. `handover` is the `JobRun` as JSON, and `keeper` is
 * the pid of the heartbeat process.
 */
type StateName = 'handover' | 'keeper';

export function saveState(name: StateName, value: string): void {
  appendVariables('GITHUB_STATE', { [name]: value });
}

export function getState(name: StateName): string | undefined {
  return process.env[`STATE_${name}`] || undefined;
}

/**
 * Writes a workflow command, and resolves once it is written. Line breaks are escaped, because the runner
 * would print everything after the first line as ordinary output.
 */
export function sendCommand(name: 'add-mask' | 'warning' | 'error', text: string): Promise<void> {
  const escaped = text.replaceAll('%', '%25').replaceAll('\r', '%0D').replaceAll('\n', '%0A');
  return new Promise((resolve) => process.stdout.write(`::${name}::${escaped}\n`, () => resolve()));
}

/** The path that the runner has put in an environment variable. */
export function runnerPath(variable: string): string {
  const path = process.env[variable];
  if (path) return path;
  throw new UsageError(`${variable} is not set. This action runs only under a GitHub Actions runner.`);
}

export function appendLine(file: 'GITHUB_PATH' | 'GITHUB_STEP_SUMMARY', text: string): void {
  appendFileSync(runnerPath(file), `${text}\n`);
}

/** Each entry gets a random delimiter, so that no value can end its entry early and set another variable. */
export function appendVariables(
  file: 'GITHUB_ENV' | 'GITHUB_STATE',
  variables: Readonly<Record<string, string>>,
): void {
  const entries = Object.entries(variables).map(([name, value]) => {
    const delimiter = `sublet_${randomUUID()}`;
    if (value.includes(delimiter)) throw new UsageError(`The value of ${name} contains its own delimiter.`);
    return `${name}<<${delimiter}\n${value}\n${delimiter}\n`;
  });
  appendFileSync(runnerPath(file), entries.join(''));
}
