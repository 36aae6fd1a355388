import { ciRemedy, findCiToken } from './ci-token.ts';
import { type Environment, invalidSettings, readSettingsFile, type Settings } from './settings.ts';

/** The variables through which a caller proves who it is. A run's child process gets none of them. */
export const IDENTITY_VARIABLES = ['SUBLET_TOKEN', 'SUBLET_TOKEN_FILE', 'SUBLET_TOKEN_COMMAND'] as const;

const COMMAND_TIMEOUT_MS = 30_000;
const MAX_TOKEN_LENGTH = 16 * 1024;

export function checkedToken(text: string, source: string): string {
  const token = text.trim();
  if (token === '') throw invalidSettings(`The token from ${source} is empty.`);
  if (token.length <= MAX_TOKEN_LENGTH && /^[!-~]+$/.test(token)) return token;
  throw invalidSettings(
    `The token from ${source} must be one word of at most ${MAX_TOKEN_LENGTH} ASCII characters.`,
  );
}

/** The command's output may hold the token, so no error repeats it. */
async function runTokenCommand(
  command: string,
  env: Environment,
  signal: AbortSignal | undefined,
): Promise<string> {
  const { exec } = await import('node:child_process');
  return new Promise((resolve, reject) => {
    const child = exec(
      command,
      { env, signal, timeout: COMMAND_TIMEOUT_MS, maxBuffer: 64 * 1024 },
      (error, stdout) => {
        if (!error) return resolve(stdout);
        const how = error.killed
          ? `ran for more than ${COMMAND_TIMEOUT_MS / 1000} s`
          : `failed (${error.code ?? error.signal})`;
        reject(invalidSettings(`SUBLET_TOKEN_COMMAND ${how}. Run it by itself to see why.`));
      },
    );
    child.stdin?.end();
  });
}

interface TokenOptions {
  readonly token?: string | undefined;
  readonly env?: Environment | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** The token that was given, else one that a variable names, else the CI job's own. */
export async function identityTokenFor(
  { token, env = process.env, signal }: TokenOptions,
  { address }: Settings,
): Promise<string> {
  if (token !== undefined) return checkedToken(token, 'the token option');
  const [variable, ...others] = IDENTITY_VARIABLES.filter((name) => env[name]);
  if (variable === undefined) {
    const found = await findCiToken(env, env.SUBLET_AUDIENCE || address, signal);
    if (found) return checkedToken(found.text, found.source);
    throw invalidSettings(`There is no token. Set one of ${IDENTITY_VARIABLES.join(', ')}.${ciRemedy(env)}`);
  }
  if (others.length > 0)
    throw invalidSettings(`${[variable, ...others].join(' and ')} are set. Set only one of them.`);
  const value = env[variable] ?? '';
  switch (variable) {
    case 'SUBLET_TOKEN':
      return checkedToken(value, variable);
    case 'SUBLET_TOKEN_FILE':
      return checkedToken(readSettingsFile(value, 'token file'), variable);
    case 'SUBLET_TOKEN_COMMAND':
      return checkedToken(await runTokenCommand(value, env, signal), variable);
  }
}
