// Sees to it that a command which holds a lock has stopped before the broker would release it.
import { spawn } from 'node:child_process';
import type { Run } from '../../client/index.ts';

/** Parts of the heartbeat timeout that are left when the command is asked to stop, and when it is killed. */
const ASK_AT_PART_LEFT = 1 / 3;
const KILL_AT_PART_LEFT = 1 / 10;

const MAX_WATCHDOG_GRACE_SECONDS = 10;

/** If its input ends without a line, it asks the process `$0` and its descendants to end, and kills them after `$1` s. */
const WATCHDOG = `read -r _ && exit
family() { echo "$1"; for child in $(ps -A -o pid= -o ppid= | awk -v of="$1" '$2 == of { print $1 }'); do family "$child"; done; }
all=$(family "$0"); kill -TERM $all; sleep "$1"; kill -KILL $all`;

function msUntil(run: Run, partLeft: number): number {
  return Math.max((run.confirmedForSeconds - run.heartbeatTimeoutSeconds * partLeft) * 1000, 0);
}

/** How long the command may take to stop, from now. */
export function graceMsOf(run: Run): number {
  return Math.floor(msUntil(run, KILL_AT_PART_LEFT));
}

export function isConfirmed(run: Run): boolean {
  return msUntil(run, ASK_AT_PART_LEFT) > 0;
}

/** Calls back once heartbeats have failed for too long. The returned function is for when the command has exited. */
export function raiseFence(run: Run, pid: number | undefined, onUnconfirmed: () => void): () => void {
  let timer: NodeJS.Timeout;
  const watch = (): void => {
    timer = setTimeout(() => (isConfirmed(run) ? watch() : onUnconfirmed()), msUntil(run, ASK_AT_PART_LEFT));
  };
  watch();
  // SIGKILL of this process alone would stop the heartbeats and leave the command at work.
  const graceSeconds = Math.min(Math.floor(run.heartbeatTimeoutSeconds / 4), MAX_WATCHDOG_GRACE_SECONDS);
  const watchdog =
    pid === undefined
      ? undefined
      : spawn('/bin/sh', ['-c', WATCHDOG, `${pid}`, `${graceSeconds}`], {
          detached: true,
          stdio: ['pipe', 'ignore', 'ignore'],
          env: { PATH: process.env.PATH },
        }).on('error', () => undefined);
  return () => {
    clearTimeout(timer);
    watchdog?.stdin.on('error', () => undefined).end('\n');
  };
}
