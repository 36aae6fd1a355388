/** Errors whose messages are written for users. Known by name, since the daemon's classes load lazily. */
const EXPLAINED_ERRORS = ['SubletError', 'ConfigError', 'StartError', 'UsageError'];

/** The command line asks for something that cannot be done. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A broker's, a provider's or a token's words must not steer the terminal. */
function plain(line: string): string {
  return line.replace(/\p{Cc}/gu, ' ');
}

/** Sublet's own lines go to stderr, so that a command's stdout stays its own. */
export function say(text: string): void {
  for (const line of text.split('\n')) process.stderr.write(`sublet: ${plain(line)}\n`);
}

export function printLines(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${plain(line)}\n`).join(''));
}

export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return 'unexpected failure';
  return EXPLAINED_ERRORS.includes(error.name) ? error.message : (error.stack ?? error.message);
}

/** One word for a POSIX shell. */
export function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
