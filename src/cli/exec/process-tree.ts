// Finds and stops a command's processes, including the processes that the command has started.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { readProcessStat, readProcFile } from '../../client/processes.ts';

const POLL_INTERVAL_MS = 100;

interface RunningProcess {
  readonly pid: number;
  readonly parentPid: number;
}

function listFromProc(): RunningProcess[] {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.map(Number).flatMap((pid) => {
    const stat = readProcessStat(pid);
    return stat && !stat.isZombie ? [{ pid, parentPid: stat.parentPid }] : [];
  });
}

function listFromPs(): RunningProcess[] {
  try {
    const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const rowsExceptZombies = [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]/gm)];
    return rowsExceptZombies.map(([, pid, parentPid]) => ({
      pid: Number(pid),
      parentPid: Number(parentPid),
    }));
  } catch {
    return [];
  }
}

/** Prefers /proc, because slim container images have no `ps`. */
function listRunningProcesses(): RunningProcess[] {
  return existsSync('/proc/self/stat') ? listFromProc() : listFromPs();
}

/**
 * The given processes that are still running, and all their descendants. On Linux, processes that have the
 * environment variable `marker` are included too, which finds descendants whose parent has exited.
 */
export function findProcessTree(rootPids: readonly number[], marker?: string): number[] {
  const running = listRunningProcesses();
  const hasMarker = (pid: number): boolean =>
    marker !== undefined && readProcFile(pid, 'environ').includes(`${marker}=`);
  const tree = new Set(
    running.map(({ pid }) => pid).filter((pid) => rootPids.includes(pid) || hasMarker(pid)),
  );
  // The loop also visits the members that it adds, and so reaches every generation.
  for (const member of tree)
    for (const { pid, parentPid } of running) if (parentPid === member) tree.add(pid);
  return [...tree];
}

export function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // The process has already exited.
    }
  }
}

/** Waits for a process tree to exit, and kills whatever is left of the tree when `deadline` is aborted. */
export async function waitForExitOrKill(
  rootPids: readonly number[],
  marker: string | undefined,
  deadline: AbortSignal,
): Promise<void> {
  let tree = rootPids;
  while (!deadline.aborted) {
    tree = findProcessTree(tree, marker);
    if (tree.length === 0) break;
    await sleep(POLL_INTERVAL_MS, undefined, { signal: deadline }).catch(() => undefined);
  }
  signalAll(findProcessTree(tree, marker), 'SIGKILL');
}
