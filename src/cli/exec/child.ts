import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { say } from '../output.ts';
import { familyOf, signalAll } from './descendants.ts';
import { GroupWitness } from './group-witness.ts';
import type { MaskedOutput } from './masked-output.ts';

const STOP_GRACE_MS = 10_000;
const SIGNAL_LAG_MS = 20;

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
  stop(): void;
}

/** For a command that holds a lock: nothing that it has started may outlast it. */
export interface Confinement {
  /** A variable in the command's environment, and in no other's. */
  readonly mark: string;
  /** How long it may take to stop, from now. */
  graceMs(): number;
}

async function outwait(
  known: readonly number[],
  mark: string | undefined,
  timeIsUp: AbortSignal,
): Promise<void> {
  let family = known;
  while (!timeIsUp.aborted && (family = familyOf(family, mark)).length > 0)
    await sleep(100, undefined, { signal: timeIsUp }).catch(() => undefined);
  signalAll(familyOf(family, mark), 'SIGKILL');
}

/** The command gets the chance to stop what it has started. A script that dies of SIGTERM does not do that. */
async function stopFamily(
  child: ChildProcess,
  exited: Promise<unknown>,
  confinement?: Confinement,
): Promise<void> {
  const mark = confinement?.mark;
  let family = familyOf([child.pid ?? NaN], mark);
  const timeIsUp = AbortSignal.timeout(confinement?.graceMs() ?? STOP_GRACE_MS);
  child.kill('SIGTERM');
  await Promise.race([exited.catch(() => undefined), once(timeIsUp, 'abort')]);
  if (!timeIsUp.aborted) signalAll((family = familyOf(family, mark)), 'SIGTERM');
  await outwait(family, mark, timeIsUp);
  child.kill('SIGKILL');
}

/** Those that a signal to the group has reached get no second one, at which Terraform would give up its state. */
async function stopSurvivors(
  known: readonly number[],
  confinement: Confinement,
  wereSignalled: boolean,
): Promise<void> {
  const survivors = familyOf(known, confinement.mark);
  if (survivors.length === 0) return;
  say('The lock is kept until what the command has left running has stopped.');
  if (!wereSignalled) signalAll(survivors, 'SIGTERM');
  await outwait(survivors, confinement.mark, AbortSignal.timeout(confinement.graceMs()));
}

/** The command stays in this process group, so that it keeps the terminal and dies with the job. */
export function startChild(
  [file, ...args]: readonly [string, ...string[]],
  env: NodeJS.ProcessEnv,
  output: MaskedOutput,
  confinement?: Confinement,
): Child {
  const witness = new GroupWitness();
  let child: ChildProcess | undefined;
  let forwarding = Promise.resolve();
  let stopping: Promise<void> | undefined;
  let known: number[] = [];
  let groupWasSignalled = false;
  const exited = new Promise<number>((resolve, reject) => {
    try {
      const marked = confinement ? { ...env, [confinement.mark]: '1' } : env;
      child = spawn(file, args, { stdio: ['inherit', ...output.stdio], env: marked });
    } finally {
      output.started(child?.stdout, child?.stderr);
    }
    child.on('exit', (code, signal) => resolve(signal ? exitCodeOfSignal(signal) : (code ?? 1)));
    // Once it runs, an error only means that a signal could not be sent.
    child.on('error', (error) => child?.pid === undefined && reject(error));
  });

  async function settle(): Promise<void> {
    // A signal to the group may have ended the command before this process has heard of it.
    if (confinement) await sleep(SIGNAL_LAG_MS);
    await forwarding;
    if (confinement) stopping ??= stopSurvivors(known, confinement, groupWasSignalled);
    witness.dismiss();
    await stopping;
  }

  return {
    pid: child?.pid,
    exited: exited.catch((error: NodeJS.ErrnoException) => failedToStart(file, error)).finally(settle),
    stop() {
      if (child) stopping ??= stopFamily(child, exited, confinement);
    },
    forward(signal) {
      if (confinement) known = familyOf([child?.pid ?? NaN, ...known]);
      forwarding = forwarding.then(async () => {
        if (await witness.groupGot(signal)) groupWasSignalled = true;
        else child?.kill(signal);
      });
    },
  };
}
