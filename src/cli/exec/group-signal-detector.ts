import { type ChildProcess, spawn } from 'node:child_process';

function startProbe(): ChildProcess {
  // `ulimit -c 0` keeps SIGQUIT from leaving a core dump.
  const probe = spawn('/bin/sh', ['-c', 'ulimit -c 0; exec cat'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: { PATH: process.env.PATH },
  });
  probe.on('error', () => undefined);
  probe.stdin?.on('error', () => undefined);
  return probe;
}

/** Writes a byte to the probe, and resolves once the probe has echoed the byte or has exited. */
function ping(probe: ChildProcess): Promise<void> {
  return new Promise((resolve) => {
    const onAnswer = (): void => {
      probe.off('exit', onAnswer).stdout?.off('data', onAnswer);
      resolve();
    };
    probe.on('exit', onAnswer).stdout?.on('data', onAnswer);
    probe.stdin?.write('?');
  });
}

/**
 * Detects whether a signal went to the whole process group, as Ctrl-C does, or only to this process. The
 * command receives a group's signal directly, and forwarding a second copy would make Terraform skip its
 * graceful stop.
 *
 * Node does not say how a signal was sent, so the detector runs a `cat` in the same group as a probe. A
 * signal to the group kills the probe. After a signal to this process alone, the probe still echoes its
 * input.
 */
export class GroupSignalDetector {
  #probe = startProbe();

  /** Calls must not overlap. If the probe could not be started, the answer is false. */
  async wasSentToGroup(signal: NodeJS.Signals): Promise<boolean> {
    const probe = this.#probe;
    const seemsAlive = probe.pid !== undefined && probe.exitCode === null && probe.signalCode === null;
    if (seemsAlive) await ping(probe);
    if (probe.signalCode === null) return false;
    this.#probe = startProbe();
    return probe.signalCode === signal;
  }

  close(): void {
    this.#probe.kill('SIGKILL');
  }
}
