import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { say } from '../output.ts';
import { familyOf, signalAll } from './descendants.ts';
import { GroupWitness } from './group-witness.ts';
import type { MaskedOutput } from './masked-output.ts';

const STOP_GRACE_MS = 10_000;

export const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'] as const;

/** As a shell reports it. */
export function exitCodeOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

function failedToStart(file: string, error: NodeJS.ErrnoException): number {
  const causes: Record<string, string> = {
    ENOENT: 'command not found',
    EACCES: 'permission denied',
    E2BIG: 'the environment is too large',
  };
  say(`Cannot run ${file}: ${causes[error.code ?? ''] ?? error.code}.`);
  return error.code === 'ENOENT' ? 127 : 126;
}

export interface Child {
  /** Undefined if it could not be started. */
  readonly pid: number | undefined;
  /** Resolves to the exit code once the command has exited. */
  readonly exited: Promise<number>;
  forward(signal: NodeJS.Signals): void;
  /** Asks the command and all that it has started to end, and later insists. */
  stop(graceMs?: number): void;
}

/** The command gets the chance to stop what it has started. A script that dies of SIGTERM does not do that. */
async function stopFamily(child: ChildProcess, exited: Promise<unknown>, graceMs: number): Promise<void> {
  let family = familyOf([child.pid ?? NaN]);
  const timeIsUp = AbortSignal.timeout(graceMs);
  child.kill('SIGTERM');
  await Promise.race([exited.catch(() => undefined), once(timeIsUp, 'abort')]);
  if (!timeIsUp.aborted) signalAll((family = familyOf(family)), 'SIGTERM');
  while (!timeIsUp.aborted && (family = familyOf(family)).length > 0) await sleep(100);
  signalAll(familyOf(family), 'SIGKILL');
  child.kill('SIGKILL');
}

/** The command stays in this process group, so that it keeps the terminal and dies with the job. */
export function startChild(
  [file, ...args]: readonly [string, ...string[]],
  env: NodeJS.ProcessEnv,
  output: MaskedOutput,
): Child {
  const witness = new GroupWitness();
  let child: ChildProcess | undefined;
  let forwarding = Promise.resolve();
  let stopping: Promise<void> | undefined;
  const exited = new Promise<number>((resolve, reject) => {
    try {
      child = spawn(file, args, { stdio: ['inherit', ...output.stdio], env });
    } finally {
      output.started(child?.stdout, child?.stderr);
    }
    child.on('exit', (code, signal) => resolve(signal ? exitCodeOfSignal(signal) : (code ?? 1)));
    // Once it runs, an error only means that a signal could not be sent.
    child.on('error', (error) => child?.pid === undefined && reject(error));
  });
  return {
    pid: child?.pid,
    exited: exited
      .catch((error: NodeJS.ErrnoException) => failedToStart(file, error))
      .finally(() => Promise.all([stopping, forwarding.then(() => witness.dismiss())])),
    stop(graceMs = STOP_GRACE_MS) {
      if (child) stopping ??= stopFamily(child, exited, graceMs);
    },
    forward(signal) {
      forwarding = forwarding.then(async () => {
        if (!(await witness.groupGot(signal))) child?.kill(signal);
      });
    },
  };
}
