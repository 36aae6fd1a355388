import type { Role } from '../api/policy.ts';
import { checkedToken, identityTokenFor } from './identity-token.ts';
import type { CallOptions } from './run.ts';
import { type ConnectOptions, resolveSettings } from './settings.ts';
import { callOnce } from './single-call.ts';

export interface ListRolesOptions extends ConnectOptions, CallOptions {
  /** An identity's token. Default: `SUBLET_RUN_TOKEN`, or else as for {@link beginRun}. */
  token?: string | undefined;
}

/**
 * What the caller may lease. Inside a run, what the run's token may.
 *
 * @example
 * const names = (await listRoles()).map((role) => role.name);
 */
export async function listRoles(options: ListRolesOptions = {}): Promise<Role[]> {
  const { signal, env = process.env } = options;
  const settings = resolveSettings(options);
  const runToken = options.token === undefined ? env.SUBLET_RUN_TOKEN : undefined;
  const token = runToken
    ? checkedToken(runToken, 'SUBLET_RUN_TOKEN')
    : await identityTokenFor(options, settings);
  return (await callOnce<{ items: Role[] }>(settings, { method: 'GET', path: '/v1/roles', token, signal }))
    .items;
}
