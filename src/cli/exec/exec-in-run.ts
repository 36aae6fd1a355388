import { setMaxListeners } from 'node:events';
import { type Run, startRun } from '../../client/index.ts';
import { describeError, say, UsageError } from '../output.ts';
import { withoutIdentity } from './child-environment.ts';
import { type Child, type Confinement, exitCodeOfSignal, FORWARDED_SIGNALS, startChild } from './child.ts';
import { confinementOf, isConfirmed, raiseFence } from './fence.ts';
import { mergeLeases, textsToMask } from './leased-values.ts';
import { MaskedOutput } from './masked-output.ts';
import { openRoles } from './open-roles.ts';
import { REPORTING_LISTENERS, summaryOf } from './reports.ts';
import { SecretFiles } from './secret-files.ts';

/** As with `env` and `timeout`: the command did not run, because Sublet failed. */
export const OWN_FAILURE = 125;
/** As with `timeout`: Sublet ended the command. */
const STOPPED = 124;

/** After this, the heartbeat timeout ends the run, and the job need not wait for it. */
const END_TIMEOUT_MS = 20_000;
const FLUSH_MS = 1_000;

export interface ExecOptions {
  readonly role?: readonly string[];
  readonly allowRole?: readonly string[];
  /** In seconds. */
  readonly heartbeatTimeout?: number;
  /** In seconds. */
  readonly wait?: number;
  readonly mask: boolean;
  readonly onLoss: 'warn' | 'stop';
  readonly keepCiIdentity?: boolean;
}

/** Resolves to the last line. */
async function endRun(run: Run, locks: readonly string[]): Promise<string> {
  const signal = AbortSignal.timeout(END_TIMEOUT_MS);
  try {
    // A lock of a joined run waits for this, also when it has been reported lost.
    if (run.joined) await Promise.allSettled(locks.map((id) => run.close(id, { signal })));
    return summaryOf(await run.end({ signal }));
  } catch (error) {
    const cause = signal.aborted
      ? `The broker did not confirm within ${END_TIMEOUT_MS / 1000} s.`
      : describeError(error);
    return `The leases are not confirmed revoked. The broker revokes them once it misses the run's heartbeats. ${cause}`;
  }
}

/** One command in one run, from the first lease to the last line. */
class Execution {
  readonly #options: ExecOptions;
  readonly #interrupt = new AbortController();
  readonly #files = new SecretFiles();
  #run: Run | undefined;
  #output: MaskedOutput | undefined;
  #child: Child | undefined;
  #ending: Promise<string> | undefined;
  #stopped = false;
  /** The ids of the exclusive leases. */
  #locks: readonly string[] = [];
  readonly #lost = new Set<string>();
  #lowerFence: (() => void) | undefined;

  constructor(options: ExecOptions) {
    this.#options = options;
    setMaxListeners(0, this.#interrupt.signal);
  }

  onSignal(name: NodeJS.Signals): void {
    if (this.#child) this.#child.forward(name);
    else this.#interrupt.abort(name);
    // Once the run is over, only a reader that has stalled can hold this process, and a signal must end it.
    void this.#ending?.then(() => setTimeout(() => process.exit(exitCodeOfSignal(name)), FLUSH_MS).unref());
  }

  async exitCodeOf(command: readonly [string, ...string[]]): Promise<number> {
    const { signal } = this.#interrupt;
    try {
      this.#child = await this.#start(command);
      const code = await this.#child.exited;
      return this.#stopped ? STOPPED : code;
    } catch (error) {
      if (this.#stopped) return STOPPED;
      if (signal.aborted) return exitCodeOfSignal(signal.reason as NodeJS.Signals);
      say(describeError(error));
      return OWN_FAILURE;
    } finally {
      this.#child = undefined;
      this.#lowerFence?.();
    }
  }

  async finish(): Promise<void> {
    this.#ending = this.#run ? endRun(this.#run, this.#locks) : Promise.resolve('');
    this.#files.remove();
    const [lastLine] = await Promise.all([this.#ending, this.#output?.drain()]);
    if (lastLine) say(lastLine);
  }

  /** Without an id, the whole run is lost. */
  #onLoss(leaseId?: string): void {
    if (leaseId !== undefined) this.#lost.add(leaseId);
    const losesLock = leaseId === undefined ? this.#locks.length > 0 : this.#locks.includes(leaseId);
    if (losesLock || this.#options.onLoss === 'stop') this.#stop();
  }

  #stop(): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.#interrupt.abort();
    if (this.#child) say('Stopping the command.');
    this.#child?.stop();
  }

  #fence(run: Run, child: Child, confinement: Confinement): void {
    this.#lowerFence = raiseFence(run, child.pid, confinement, () => {
      say('The broker has not confirmed the lock for too long, and may soon release it.');
      this.#stop();
    });
  }

  async #start(command: readonly [string, ...string[]]): Promise<Child> {
    const {
      role: roles = [],
      allowRole = [],
      heartbeatTimeout,
      mask,
      keepCiIdentity = false,
    } = this.#options;
    const { signal } = this.#interrupt;
    const named = [...new Set([...roles, ...allowRole])];
    const run = await startRun({
      ...REPORTING_LISTENERS,
      onLost: (lease) => {
        REPORTING_LISTENERS.onLost(lease);
        this.#onLoss(lease.id);
      },
      onEnded: (reason) => {
        REPORTING_LISTENERS.onEnded(reason);
        this.#onLoss();
      },
      roles: named.length > 0 ? named : undefined,
      heartbeatTimeoutSeconds: heartbeatTimeout,
      signal,
    });
    this.#run = run;
    // A joined run may have more roles than were named here.
    const token = run.joined && named.length > 0 ? await run.narrowedToken(named, { signal }) : run.token;
    const leases = await openRoles(run, roles, this.#options.wait, signal);
    this.#locks = leases.filter(({ exclusive }) => exclusive).map(({ id }) => id);
    // One may have been lost while another was waited for.
    if (this.#locks.some((id) => this.#lost.has(id) || !isConfirmed(run)))
      throw new UsageError('The lock can no longer be confirmed, so the command is not run.');
    signal.throwIfAborted();
    for (const { role, env, files, exclusive } of leases) {
      if (!exclusive && Object.keys({ ...env, ...files }).length === 0)
        say(`The role ${role} has no env or files, so the command gets nothing from it.`);
    }

    const { env, files } = mergeLeases(leases);
    const own = { ...env, ...this.#files.write(files), SUBLET_ADDR: run.address, SUBLET_RUN_TOKEN: token };
    this.#output = new MaskedOutput(mask ? [token, ...textsToMask(leases)] : []);
    const confinement = this.#locks.length > 0 ? confinementOf(run) : undefined;
    const child = startChild(
      command,
      { ...withoutIdentity(process.env, keepCiIdentity), ...own },
      this.#output,
      confinement,
    );
    if (confinement) this.#fence(run, child, confinement);
    return child;
  }
}

/** Resolves to the exit code. */
export async function execInRun(
  command: readonly [string, ...string[]],
  options: ExecOptions,
): Promise<number> {
  const execution = new Execution(options);
  // No signal ends this process, since the leases must be revoked, and only after the command has exited.
  for (const name of FORWARDED_SIGNALS) process.on(name, () => execution.onSignal(name));
  // Nor does a reader of stderr that has gone away.
  process.stderr.on('error', () => undefined);
  const code = await execution.exitCodeOf(command);
  await execution.finish();
  return code;
}
