import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

type Row = [pid: number, parent: number];

/** Empty for a process that has gone, or is another user's. */
function readProc(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

/** Slim images have no `ps`. */
function tableFromProc(): Row[] {
  return readdirSync('/proc').flatMap((name): Row[] => {
    const parent = /^\d+$/.test(name) ? /\) [^Z] (\d+) [^)]*$/.exec(readProc(name, 'stat'))?.[1] : undefined;
    return parent === undefined ? [] : [[Number(name), Number(parent)]];
  });
}

function tableFromPs(): Row[] {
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

/**
 * Those of the given processes that still run, with everything that they have started. On Linux, `mark` names a
 * variable of the environment by which also those are found whose parent has gone.
 */
export function familyOf(pids: readonly number[], mark?: string): number[] {
  const table = existsSync('/proc/self/stat') ? tableFromProc() : tableFromPs();
  const isMarked = (pid: number): boolean =>
    mark !== undefined && readProc(pid, 'environ').includes(`${mark}=`);
  const family = new Set(table.map(([pid]) => pid).filter((pid) => pids.includes(pid) || isMarked(pid)));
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
