import type { OpenedLease } from '../api/leases.ts';
import type { Receipt } from '../api/runs.ts';
import { hasCode, SubletError } from './errors.ts';
import type { Call } from './http.ts';
import { checkedToken } from './identity-token.ts';
import { invalidSettings, resolveSettings } from './settings.ts';
import { callOnce } from './single-call.ts';

/** botocore asks again from 15 minutes ahead of an expiry, and insists from 10. */
const REPLACE_AHEAD_MS = 16 * 60_000;
/** So that keys of 15 minutes are used for a while, and still replaced ahead of that. */
const REPLACE_AT_PART_LEFT = 0.7;
const MAX_ROUNDS = 4;

/** What the AWS SDKs expect of a `credential_process`. */
export interface ProcessCredentials {
  readonly Version: 1;
  readonly AccessKeyId: string;
  readonly SecretAccessKey: string;
  readonly SessionToken: string | undefined;
  readonly Expiration: string | undefined;
}

function credentialsOf({ role, data, expires_at }: OpenedLease): ProcessCredentials {
  const [AccessKeyId, SecretAccessKey] = [data.access_key, data.secret_key];
  const token = data.session_token ?? data.security_token;
  if (typeof AccessKeyId !== 'string' || typeof SecretAccessKey !== 'string')
    throw invalidSettings(`The role ${role} gives no AWS keys: its secret lacks access_key or secret_key.`);
  const SessionToken = typeof token === 'string' && token !== '' ? token : undefined;
  return { Version: 1, AccessKeyId, SecretAccessKey, SessionToken, Expiration: expires_at ?? undefined };
}

/** To close revocable keys would stop the other processes that use them, so those are kept until they are lost. */
function isStale({ revocable, expires_at, created_at }: OpenedLease, now: number): boolean {
  if (revocable || expires_at === null) return false;
  const lifeMs = Date.parse(expires_at) - Date.parse(created_at);
  return Date.parse(expires_at) - now < Math.min(REPLACE_AHEAD_MS, lifeMs * REPLACE_AT_PART_LEFT);
}

/**
 * The run's present keys for a role. Every process of the run arrives at the same idempotency key, so the broker's
 * sealed reply is their cache, and no key is written to disk. Closing a lease moves all of them on to the next.
 */
export async function awsCredentials(role: string): Promise<ProcessCredentials> {
  const runToken = process.env.SUBLET_RUN_TOKEN;
  if (!runToken)
    throw invalidSettings(
      `This works only inside a run. Start the job with: sublet exec --allow-role ${role} -- COMMAND`,
    );
  const settings = resolveSettings({});
  const token = checkedToken(runToken, 'SUBLET_RUN_TOKEN');
  // The run has been begun at this address, so a failure is an outage and not a slip.
  const call = <Reply>(request: Omit<Call, 'token' | 'timeoutMs'>): Promise<Reply> =>
    callOnce({ ...settings, firstContactMs: settings.retryTimeoutMs }, { ...request, token });

  let hasReplaced = false;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const { leases } = await call<Receipt>({ method: 'GET', path: '/v1/runs/self' });
    const spent = leases.filter(
      (lease) => lease.role === role && lease.opened_at !== null && lease.state !== 'active',
    );
    const idempotencyKey = `aws-credentials/${role}/${spent.length}`;
    const lease = await call<OpenedLease>({
      method: 'POST',
      path: '/v1/runs/self/leases',
      body: { role },
      idempotencyKey,
    }).catch((error: unknown) => (hasCode(error, 'lease_closed') ? undefined : Promise.reject(error)));
    if (!lease) continue;
    const credentials = credentialsOf(lease);
    // Once at most, whatever this machine's clock says.
    if (hasReplaced || !isStale(lease, Date.now())) return credentials;
    await call({ method: 'DELETE', path: `/v1/leases/${lease.id}` });
    hasReplaced = true;
  }
  throw new SubletError('lease_closed', `The leases of ${role} keep being closed. Try again.`);
}
