import { closeSync, openSync, readSync } from 'node:fs';

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'does not exist',
  EACCES: 'may not be read by this user',
  EISDIR: 'is a folder',
};

/** Reads up to a limit and not by size, so that a pipe works too. */
function readBytes(path: string, limit: number): Buffer {
  const buffer = Buffer.allocUnsafe(limit);
  const descriptor = openSync(path, 'r');
  try {
    let length = 0;
    for (let count = -1; count !== 0 && length < limit; length += count) {
      count = readSync(descriptor, buffer, length, limit - length, null);
    }
    return buffer.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

function encodingOf([first, second]: Buffer): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

/** Its message completes a sentence that begins with the file's name. */
export class UnreadableFile extends Error {
  /** The first line that is not text, where that is the problem. */
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

/** A file's text as editors save it: UTF-8, or UTF-16 with a byte order mark. The mark is dropped. */
export function readText(path: string, maxKibibytes: number): string {
  let bytes: Buffer;
  try {
    bytes = readBytes(path, maxKibibytes * 1024 + 1);
  } catch (error) {
    const code = (error as NodeJS.ErrnoException).code ?? 'unknown error';
    throw new UnreadableFile(FILE_PROBLEMS[code] ?? `cannot be read (${code})`);
  }
  if (bytes.length > maxKibibytes * 1024)
    throw new UnreadableFile(`is larger than the limit of ${maxKibibytes} KiB`);
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  const badLine = text.split('\n').findIndex((line) => line.includes('\uFFFD') || line.includes('\0'));
  if (badLine >= 0) throw new UnreadableFile('is not UTF-8 text. Save it as UTF-8', badLine + 1);
  return text;
}
