// Helpers for the front ends that watch other processes, or must clean up after being killed.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Writable } from 'node:stream';

export interface ProcessStat {
  readonly name: string;
  readonly parentPid: number;
  /** The process has exited, but its parent has not collected the exit code. */
  readonly isZombie: boolean;
}

/** Reads `/proc/PID/FILE`. Empty if there is no /proc, or the process is gone or belongs to another user. */
export function readProcFile(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

/** Undefined if there is no /proc, or no such process. */
export function readProcessStat(pid: number): ProcessStat | undefined {
  const [, name, state, parentPid] = /\((.*)\) (\S) (\d+)/s.exec(readProcFile(pid, 'stat')) ?? [];
  return name === undefined ? undefined : { name, parentPid: Number(parentPid), isZombie: state === 'Z' };
}

/**
 * Starts a shell script that survives a SIGKILL of this process or of its process group. The script's stdin
 * is a pipe from this process, so the end of input tells the script that this process has died. `args` start
 * at `$0`.
 */
export function startWatchdog(
  script: string,
  args: readonly string[],
): ChildProcessByStdio<Writable, null, null> {
  return spawn('/bin/sh', ['-c', script, ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: process.env.PATH },
  }).on('error', () => undefined);
}
