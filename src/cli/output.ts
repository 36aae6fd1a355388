/** Errors whose messages are written for users. Known by name, since the daemon's classes load lazily. */
const EXPLAINED_ERRORS = ['SubletError', 'ConfigError', 'StartError', 'UsageError'];

/** The command line asks for something that cannot be done. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A broker's, a provider's or a token's words must not steer the terminal. */
const STEERING = /[\p{Cc}\p{Bidi_Control}]/gu;

function plain(line: string): string {
  return line.replace(STEERING, ' ');
}

/** Sublet's own lines go to stderr, so that a command's stdout stays its own. */
export function say(text: string): void {
  for (const line of text.split('\n')) process.stderr.write(`sublet: ${plain(line)}\n`);
}

function ignoreClosedReader(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
}

export function printLines(lines: readonly string[]): void {
  process.stdout.off('error', ignoreClosedReader).on('error', ignoreClosedReader);
  process.stdout.write(lines.map((line) => `${plain(line)}\n`).join(''));
}

/** The same characters are escaped, so that the value stays whole. */
export function printJson(value: unknown): void {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  printLines([JSON.stringify(value).replace(STEERING, escape)]);
}

/** Lines with the cells of each column aligned. */
export function tableOf(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return 'unexpected failure';
  return EXPLAINED_ERRORS.includes(error.name) ? error.message : (error.stack ?? error.message);
}

/** One word for a POSIX shell. */
export function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
