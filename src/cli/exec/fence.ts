// Sees to it that a command which holds a lock has stopped before the broker would release it.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import type { Run } from '../../client/index.ts';
import type { Confinement } from './child.ts';

/** Parts of the heartbeat timeout that are left when the command is asked to stop, and when it is killed. */
const ASK_AT_PART_LEFT = 1 / 3;
const KILL_AT_PART_LEFT = 1 / 10;

const MAX_WATCHDOG_GRACE_SECONDS = 10;

/**
 * If its input ends without a line, it asks the process `$0`, its descendants and whatever has the mark `$2` to end,
 * and kills them after `$1` s.
 */
const WATCHDOG = `read -r _ && exit
family() { echo "$1"; for child in $(ps -A -o pid= -o ppid= | awk -v of="$1" '$2 == of { print $1 }'); do family "$child"; done; }
marked() { grep -ls "$1=" /proc/[0-9]*/environ | cut -d/ -f3; }
all=$({ family "$0"; marked "$2"; } | sort -u); kill -TERM $all; sleep "$1"; kill -KILL $all $(marked "$2")`;

function msUntil(run: Run, partLeft: number): number {
  return Math.max((run.confirmedForSeconds - run.heartbeatTimeoutSeconds * partLeft) * 1000, 0);
}

export function confinementOf(run: Run): Confinement {
  return {
    mark: `SUBLET_HOLDER_${randomBytes(8).toString('hex')}`,
    graceMs: () => Math.floor(msUntil(run, KILL_AT_PART_LEFT)),
  };
}

export function isConfirmed(run: Run): boolean {
  return msUntil(run, ASK_AT_PART_LEFT) > 0;
}

/** Calls back once heartbeats have failed for too long. The returned function is for when the command has exited. */
export function raiseFence(
  run: Run,
  pid: number | undefined,
  { mark }: Confinement,
  onUnconfirmed: () => void,
): () => void {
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
      : spawn('/bin/sh', ['-c', WATCHDOG, `${pid}`, `${graceSeconds}`, mark], {
          detached: true,
          stdio: ['pipe', 'ignore', 'ignore'],
          env: { PATH: process.env.PATH },
        }).on('error', () => undefined);
  return () => {
    clearTimeout(timer);
    watchdog?.stdin.on('error', () => undefined).end('\n');
  };
}
