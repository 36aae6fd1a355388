import { execFileSync } from 'node:child_process';

/** Each live process with its parent. Empty where there is no `ps`. */
function processTable(): [pid: number, parent: number][] {
  try {
    const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    return [...rows.matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]/gm)].map(([, pid, parent]) => [
      Number(pid),
      Number(parent),
    ]);
  } catch {
    return [];
  }
}

/** Those of the given processes that still run, with everything that they have started. */
export function familyOf(pids: readonly number[]): number[] {
  const table = processTable();
  const family = new Set(table.map(([pid]) => pid).filter((pid) => pids.includes(pid)));
  for (const member of family) for (const [pid, parent] of table) if (parent === member) family.add(pid);
  return [...family];
}

export function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has exited meanwhile.
    }
  }
}
