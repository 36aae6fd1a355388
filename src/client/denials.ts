import type { Denial } from '../api/policy.ts';
import { identityTokenFor } from './identity-token.ts';
import { resolveSettings } from './settings.ts';
import { callOnce } from './single-call.ts';

export type { Denial };

/** Needs an operator's token in the environment. */
export async function lookUpDenial(requestId: string): Promise<Denial> {
  const settings = resolveSettings({});
  const token = await identityTokenFor({}, settings);
  return callOnce(settings, { method: 'GET', path: `/v1/denials/${encodeURIComponent(requestId)}`, token });
}
