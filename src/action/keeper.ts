// A process that sends the run's heartbeats between steps, for as long as the runner lives.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { UsageError } from '../cli/output.ts';
import { joinRun } from '../client/index.ts';
import { endJobRun, type Handover } from './end.ts';

const WATCH_INTERVAL_MS = 250;

interface Orders extends Handover {
  /** Null in a container, whose end takes the keeper with it. */
  readonly runnerPid: number | null;
}

/** Undefined where there is no /proc, or no such process. */
function statOf(pid: number): { name: string; state: string; parent: number } | undefined {
  try {
    const [, name = '', state = '', parent] =
      /\((.*)\) (\S) (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
    return { name, state, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

/** The nearest ancestor that is no shell, since a shell that only starts this step ends with it. */
function findRunner(pid = process.ppid): number | null {
  if (!(pid > 1)) return null;
  const stat = statOf(pid);
  return stat && /^(ba|da|a)?sh$/.test(stat.name) ? findRunner(stat.parent) : pid;
}

function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return false;
  }
  return statOf(pid)?.state !== 'Z';
}

/** Resolves to the keeper's process id once it has sent its first heartbeat. */
export async function startKeeper(bundle: string, handover: Handover): Promise<number> {
  // The token goes through a pipe: arguments are there for all to see.
  const keeper = spawn(process.execPath, [bundle, 'keeper'], {
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  keeper.stdin.end(JSON.stringify({ ...handover, runnerPid: findRunner() } satisfies Orders));
  const isUp = await Promise.race([
    once(keeper.stdout, 'data').then(() => true),
    once(keeper, 'exit').then(() => false),
  ]);
  if (!isUp || keeper.pid === undefined)
    throw new UsageError('The process that keeps the run alive did not start.');
  keeper.stdout.destroy();
  keeper.unref();
  return keeper.pid;
}

/** A runner that is lost runs no post step, so the keeper ends the run in its place. */
export async function keep(): Promise<void> {
  const orders = JSON.parse(await text(process.stdin)) as Orders;
  let ending: Promise<unknown> | undefined;
  const end = (): void => {
    ending ??= endJobRun(orders).then(
      () => process.exit(0),
      () => process.exit(1),
    );
  };
  process.on('SIGTERM', end);
  // A run that ends early leaves the job its `sublet` command, which then says why.
  await joinRun(orders.token, {
    address: orders.address,
    caCertFile: orders.caCertFile,
    onEnded: () => process.exit(0),
  });
  setInterval(() => orders.runnerPid !== null && !isAlive(orders.runnerPid) && end(), WATCH_INTERVAL_MS);
  process.stdout.write('up\n');
}
