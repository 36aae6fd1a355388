import { setMaxListeners } from 'node:events';
import { type Run, startRun } from '../../client/index.ts';
import { describeError, say } from '../output.ts';
import { childEnvironment } from './child-environment.ts';
import { type Child, exitCodeOfSignal, FORWARDED_SIGNALS, startChild } from './child.ts';
import { reportEnd, REPORTING_LISTENERS } from './reports.ts';

/** As with `env` and `timeout`: the command did not run, because Sublet failed. */
export const OWN_FAILURE = 125;

/** After this, the heartbeat timeout ends the run, and the job need not wait for it. */
const END_TIMEOUT_MS = 20_000;

export interface ExecOptions {
  readonly role?: readonly string[];
  readonly allowRole?: readonly string[];
  /** In seconds. */
  readonly heartbeatTimeout?: number;
}

async function endRun(run: Run): Promise<void> {
  const signal = AbortSignal.timeout(END_TIMEOUT_MS);
  try {
    reportEnd(await run.end({ signal }));
  } catch (error) {
    const cause = signal.aborted
      ? `The broker did not confirm within ${END_TIMEOUT_MS / 1000} s.`
      : describeError(error);
    say(
      `The leases are not confirmed revoked. The broker revokes them once it misses the run's heartbeats. ${cause}`,
    );
  }
}

/** Resolves to the exit code. */
export async function execInRun(
  command: readonly [string, ...string[]],
  options: ExecOptions,
): Promise<number> {
  const { role: roles = [], allowRole = [] } = options;
  const named = [...new Set([...roles, ...allowRole])];
  const interrupt = new AbortController();
  const { signal } = interrupt;
  setMaxListeners(0, signal);
  let run: Run | undefined;
  let child: Child | undefined;
  // No signal ends this process, since the leases must be revoked, and only after the command has exited.
  for (const name of FORWARDED_SIGNALS)
    process.on(name, () => (child ? child.forward(name) : interrupt.abort(name)));
  // Nor does a reader of stderr that has gone away.
  process.stderr.on('error', () => undefined);

  try {
    const heartbeatTimeoutSeconds = options.heartbeatTimeout;
    const started = await startRun({
      ...REPORTING_LISTENERS,
      roles: named.length > 0 ? named : undefined,
      heartbeatTimeoutSeconds,
      signal,
    });
    run = started;
    const leases = await Promise.all(roles.map((role) => started.open(role, { signal })));
    signal.throwIfAborted();
    child = startChild(command, childEnvironment(run, leases));
    return await child.exited;
  } catch (error) {
    if (signal.aborted) return exitCodeOfSignal(signal.reason as NodeJS.Signals);
    say(describeError(error));
    return OWN_FAILURE;
  } finally {
    child = undefined;
    if (run) await endRun(run);
  }
}
