import { appendFile, fstatSync } from 'node:fs';
import { isatty } from 'node:tty';
import { promisify } from 'node:util';
import { Batch } from './batch.ts';

/** The most characters that may wait for an output that takes nothing. Further lines are lost. */
const MAX_WAITING_CHARACTERS = 16 * 1024 * 1024;

export interface Line {
  readonly text: string;
  /** Called if the line cannot be written. */
  readonly onLost?: (text: string, cause: string) => void;
}

/**
 * Writes lines in order, and never blocks the event loop. A log collector or a disk that hangs must not stop
 * heartbeats and renewals.
 */
export class LineWriter {
  readonly #write: (text: string) => Promise<void>;
  readonly #batch = new Batch<Line>((lines) => this.#enqueue(lines));
  /** The lines for the write that follows the write in flight. */
  #nextLines: Line[] | undefined;
  #lastWrite = Promise.resolve();
  #writeStartedAt: number | undefined;
  #waitingCharacters = 0;
  /** A failed write may have left half a line, so the next write must start on a new line. */
  #lastWriteFailed = false;

  constructor(write: (text: string) => Promise<void>) {
    this.#write = write;
  }

  /** For how long the present write has been in flight. Zero if there is none. */
  get busyForMs(): number {
    return this.#writeStartedAt === undefined ? 0 : performance.now() - this.#writeStartedAt;
  }

  /** The line is written at the end of this turn of the event loop, or on `flush`. */
  write(line: Line): void {
    if (this.#waitingCharacters >= MAX_WAITING_CHARACTERS)
      return line.onLost?.(line.text, 'the output takes nothing');
    this.#waitingCharacters += line.text.length;
    this.#batch.write(line);
  }

  /** Starts writing now. Resolves once every line so far has been written or lost, and never rejects. */
  flush(): Promise<void> {
    this.#batch.flush();
    return this.#lastWrite;
  }

  #enqueue(lines: Line[]): void {
    if (this.#nextLines) {
      for (const line of lines) this.#nextLines.push(line);
    } else if (this.#writeStartedAt === undefined) {
      this.#lastWrite = this.#writeLines(lines);
    } else {
      this.#nextLines = lines;
      this.#lastWrite = this.#lastWrite.then(() => {
        this.#nextLines = undefined;
        return this.#writeLines(lines);
      });
    }
  }

  async #writeLines(lines: readonly Line[]): Promise<void> {
    const text = lines.map((line) => line.text).join('');
    this.#writeStartedAt = performance.now();
    try {
      await this.#write(this.#lastWriteFailed ? `\n${text}` : text);
      this.#lastWriteFailed = false;
    } catch (error) {
      this.#lastWriteFailed = true;
      for (const line of lines)
        line.onLost?.(line.text, (error as NodeJS.ErrnoException).code ?? 'unknown error');
    }
    this.#waitingCharacters -= text.length;
    this.#writeStartedAt = undefined;
  }
}

/** Node's own stream blocks on a file or a terminal, and only there. */
function writeWithoutBlocking(name: 'stdout' | 'stderr'): (text: string) => Promise<void> {
  const descriptor = name === 'stdout' ? 1 : 2;
  if (isatty(descriptor) || fstatSync(descriptor).isFile())
    return (text) => promisify(appendFile)(descriptor, text);
  // Each write's own callback gets the error.
  const stream = process[name].on('error', () => undefined);
  return (text) =>
    new Promise((resolve, reject) => stream.write(text, (error) => (error ? reject(error) : resolve())));
}

const standardStreams = new Map<string, LineWriter>();

/** Returns the process's only writer for the stream, so that log lines and audit lines share one write. */
export function standardStream(name: 'stdout' | 'stderr'): LineWriter {
  const existing = standardStreams.get(name);
  if (existing) return existing;
  const writer = new LineWriter(writeWithoutBlocking(name));
  standardStreams.set(name, writer);
  return writer;
}

/** Resolves once the log's lines so far are written. */
export async function flushStandardStreams(): Promise<void> {
  await Promise.all([...standardStreams.values()].map((writer) => writer.flush()));
}
