import { type ChildProcess, spawn } from 'node:child_process';

/**
 * Tells a signal to the whole process group, such as Ctrl-C, from one to this process alone. The command
 * gets the first kind by itself, and a second copy would make Terraform skip its graceful stop.
 * Node does not say who sent a signal, so a `cat` in the same group serves as witness: it dies or it echoes.
 */
export class GroupWitness {
  #process = GroupWitness.#start();

  static #start(): ChildProcess {
    const witness = spawn('/bin/sh', ['-c', 'ulimit -c 0; exec cat'], {
      stdio: ['pipe', 'pipe', 'ignore'],
      env: { PATH: process.env.PATH },
    });
    witness.on('error', () => undefined);
    witness.stdin?.on('error', () => undefined);
    return witness;
  }

  /** One question at a time. Where no witness can run, the answer is no. */
  async groupGot(signal: NodeJS.Signals): Promise<boolean> {
    const witness = this.#process;
    if (witness.pid !== undefined && witness.exitCode === null && witness.signalCode === null) {
      await new Promise<void>((resolve) => {
        const answered = (): void => {
          witness.off('exit', answered).stdout?.off('data', answered);
          resolve();
        };
        witness.on('exit', answered).stdout?.on('data', answered);
        witness.stdin?.write('?');
      });
    }
    if (witness.signalCode === null) return false;
    this.#process = GroupWitness.#start();
    return witness.signalCode === signal;
  }

  dismiss(): void {
    this.#process.kill('SIGKILL');
  }
}
