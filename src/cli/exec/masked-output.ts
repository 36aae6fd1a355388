import { execFileSync } from 'node:child_process';
import { closeSync, constants, fstatSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { isatty } from 'node:tty';
import { Masker } from './masker.ts';

/** Once the command has exited, a process that it left behind may keep its output open for good. */
const LINGER_MS = 500;

type Stdio = 'inherit' | 'pipe' | number;

/** Node's own pipes are sockets, on which a script's `> /dev/stderr` fails. */
function realPipe(): { read: number; write: number } | undefined {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), 'sublet-'));
    const path = join(folder, 'pipe');
    execFileSync('mkfifo', [path], { stdio: 'ignore' });
    return {
      read: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
      write: openSync(path, constants.O_WRONLY),
    };
  } catch {
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true });
  }
}

function goToTheSamePlace(): boolean {
  const [out, err] = [fstatSync(1), fstatSync(2)];
  return out.ino !== 0 && out.ino === err.ino && out.dev === err.dev;
}

/** A command's stdout and stderr, with secrets masked in whichever of them is not a terminal. */
export class MaskedOutput {
  /** For `spawn`. */
  readonly stdio: readonly [Stdio, Stdio];
  readonly #secrets: readonly string[];
  readonly #relays: { source: Readable; closed: Promise<void> }[] = [];
  #commandExited = false;

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets;
    const stdout = this.#plan(process.stdout, 1);
    // Through one pipe, lines of the two keep their order.
    this.stdio = [
      stdout,
      typeof stdout === 'number' && goToTheSamePlace() ? stdout : this.#plan(process.stderr, 2),
    ];
  }

  /** To be called once `spawn` has returned or thrown, with the pipes that Node made, if any. */
  started(stdout?: Readable | null, stderr?: Readable | null): void {
    for (const descriptor of new Set(this.stdio)) if (typeof descriptor === 'number') closeSync(descriptor);
    if (stdout) this.#relay(stdout, process.stdout);
    if (stderr) this.#relay(stderr, process.stderr);
  }

  /** Resolves once all that the command wrote has been passed on. */
  async drain(): Promise<void> {
    this.#commandExited = true;
    for (const { source } of this.#relays) source.resume();
    const timer = setTimeout(
      () => setImmediate(() => this.#relays.forEach(({ source }) => source.destroy())),
      LINGER_MS,
    );
    await Promise.all(this.#relays.map(({ closed }) => closed));
    clearTimeout(timer);
  }

  #plan(target: NodeJS.WriteStream, descriptor: number): Stdio {
    if (this.#secrets.length === 0 || isatty(descriptor)) return 'inherit';
    const pipe = realPipe();
    if (!pipe) return 'pipe';
    this.#relay(new Socket({ fd: pipe.read, readable: true, writable: false }), target);
    return pipe.write;
  }

  #relay(source: Readable, target: NodeJS.WriteStream): void {
    const masker = new Masker(this.#secrets);
    source.on('data', (chunk: Buffer) => {
      if (!target.write(masker.push(chunk)) && !this.#commandExited) source.pause();
    });
    source.on('error', () => undefined);
    target.on('drain', () => source.resume());
    // When the reader has gone, the command gets SIGPIPE as it would without us.
    target.on('error', () => source.destroy());
    const closed = new Promise<void>((resolve) =>
      source.once('close', () => target.write(masker.end(), () => resolve())),
    );
    this.#relays.push({ source, closed });
  }
}
