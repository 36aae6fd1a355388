// The two kinds of token that prove a run: the run's own token, and a narrowed token that opens fewer roles.
import { idInToken } from '../model/ids.ts';
import type { Sealer } from '../ports/crypto.ts';
import { unknownRunTokenError } from '../ports/errors.ts';
import type { RunPrincipal } from '../ports/policy.ts';
import type { Context } from '../replica/context.ts';

/** A narrowed token is the run's own token, sealed together with a list of roles. So it needs no record. */
const NARROWED_PREFIX = 'sbn_';
const NARROWED_BINDING = { recordId: 'narrowed-run-token' };

type TokenContent = Pick<RunPrincipal, 'token' | 'roles'>;

/** Whether the text has the form of either kind of run token. */
export function isRunToken(text: string): boolean {
  return text.startsWith(NARROWED_PREFIX) || idInToken('run', text) !== undefined;
}

export function sealNarrowedToken(sealer: Sealer, content: TokenContent): string {
  return NARROWED_PREFIX + sealer.seal(JSON.stringify(content), NARROWED_BINDING);
}

/** The run's own token inside either kind of token. Throws the code `invalid_token` if the text cannot be unsealed. */
export function readRunToken(sealer: Sealer, bearerToken: string): TokenContent {
  if (!bearerToken.startsWith(NARROWED_PREFIX)) return { token: bearerToken, roles: null };
  const content = sealer.unseal(bearerToken.slice(NARROWED_PREFIX.length), NARROWED_BINDING);
  if (content === undefined) throw unknownRunTokenError();
  return JSON.parse(content) as TokenContent;
}

/**
 * Finds the run that a token proves, or rejects with the code `invalid_token`. With `useCache`, the run may be out
 * of date, which suits only a request whose own write checks that the run is active.
 */
export async function authenticateRun(
  context: Context,
  bearerToken: string,
  useCache: boolean,
): Promise<RunPrincipal> {
  const { records, sealer, runCache, epochs } = context;
  const { token, roles } = readRunToken(sealer, bearerToken);
  const id = idInToken('run', token);
  if (id === undefined) throw unknownRunTokenError();
  const cached = useCache ? runCache.get(id) : undefined;
  const run = cached ?? (await records.load('run', id));
  if (!run) throw await epochs.missingRunError(id);
  // Hashes are compared, so the time that the comparison takes reveals nothing about the token.
  if (run.tokenHash !== sealer.digest(token)) throw unknownRunTokenError();
  if (!cached) runCache.set(run);
  return { kind: 'run', caller: run.caller, run, token, roles: roles ?? run.roles };
}
