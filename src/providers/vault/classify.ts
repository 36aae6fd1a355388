// What a reply from Vault really is: whether it can be revoked, whether it dies with its guard, and when it expires.
import { type GuardAccess, type Minted, ProviderError } from '../../leases/ports/provider.ts';
import type { VaultAuthReply, VaultReply } from './client.ts';
import { guardPolicies } from './guards.ts';
import { sshCertificateExpiry } from './ssh-certificate.ts';

type Data = Readonly<Record<string, unknown>>;

const BEYOND_REACH = { handle: {}, renewable: false, revocable: false, guarded: false } as const;

function isData(value: unknown): value is Data {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function lasting(seconds: unknown): Minted['expiry'] {
  return typeof seconds === 'number' && seconds > 0 ? { ttlMs: seconds * 1000 } : null;
}

/** The expiry that the credential itself carries, which no lease can change. */
function ownExpiry(data: Data): Minted['expiry'] {
  const stated = data.expiration ?? data.expires_at_seconds;
  if (typeof stated === 'number' && stated > 0) return { at: stated * 1000 };
  if (typeof stated === 'string' && !Number.isNaN(Date.parse(stated))) return { at: Date.parse(stated) };
  const sshExpiry = typeof data.signed_key === 'string' ? sshCertificateExpiry(data.signed_key) : undefined;
  return sshExpiry === undefined ? lasting(data.ttl) : { at: sshExpiry };
}

function token(auth: VaultAuthReply, guard: GuardAccess): Minted {
  const policies = auth.policies ?? [];
  const inherited = guardPolicies(guard.handle).find((policy) => policies.includes(policy));
  // A batch token has no accessor, and so can be neither renewed nor revoked.
  const isService = auth.accessor !== '';
  return {
    data: { token: auth.client_token, client_token: auth.client_token, accessor: auth.accessor, policies },
    handle: isService ? { accessor: auth.accessor } : {},
    providerId: auth.accessor || undefined,
    expiry: lasting(auth.lease_duration),
    renewable: isService && auth.renewable,
    revocable: isService,
    guarded: auth.orphan === false,
    rejection:
      inherited &&
      `The token came with the guard's policy "${inherited}", which reaches every role, and was not delivered. ` +
        'Set allowed_policies on its token role.',
  };
}

/** Version 2 nests the fields beside their metadata. */
function keyValue(data: Data, path: string): Minted {
  const isVersion2 = path.includes('/data/') && isData(data.metadata) && 'version' in data.metadata;
  return { ...BEYOND_REACH, data: isVersion2 && isData(data.data) ? data.data : data, expiry: null };
}

function isKeyValue(reply: VaultReply, data: Data): boolean {
  if (reply.mount_type) return ['kv', 'generic', 'cubbyhole'].includes(reply.mount_type);
  // Before Vault named the mount's type: version 1 reports a duration without a lease, version 2 has metadata.
  return isData(data.metadata) || (Boolean(reply.lease_duration) && !isStsKey(data));
}

function isStsKey(data: Data): boolean {
  return Boolean(data.access_key) && Boolean(data.session_token ?? data.security_token);
}

function secret(reply: VaultReply, data: Data, path: string): Minted {
  if (!reply.lease_id && isKeyValue(reply, data)) return keyValue(data, path);
  // Revoking the lease of an STS key does not stop the key.
  if (!reply.lease_id || isStsKey(data)) {
    const expiry = ownExpiry(data) ?? lasting(reply.lease_duration);
    return { ...BEYOND_REACH, data, expiry, providerId: reply.lease_id || undefined };
  }
  const renewable = reply.renewable === true;
  return {
    data,
    handle: { lease_id: reply.lease_id },
    providerId: reply.lease_id,
    expiry: (renewable ? null : ownExpiry(data)) ?? lasting(reply.lease_duration),
    renewable,
    revocable: true,
    guarded: true,
  };
}

export interface Expectation {
  readonly path: string;
  /** The role's own word on whether revoking works. */
  readonly revocable: boolean | undefined;
  readonly guard: GuardAccess;
}

export function classify(reply: VaultReply, { path, revocable, guard }: Expectation): Minted {
  if (!reply.auth && !reply.data && !reply.lease_id) {
    throw new ProviderError(
      'refused',
      `Vault returned no secret for ${path}. Check the role's path and method.`,
    );
  }
  const minted = reply.auth ? token(reply.auth, guard) : secret(reply, reply.data ?? {}, path);
  if (minted.rejection) return minted;
  if (JSON.stringify(minted.data).includes(guard.secret)) {
    return {
      ...minted,
      rejection: `The reply from ${path} holds the run's guard, which never leaves the broker.`,
    };
  }
  if (revocable === true && !minted.revocable) {
    return {
      ...minted,
      rejection: `The role demands a revocable credential, and what ${path} returns is not.`,
    };
  }
  return revocable === false ? { ...minted, revocable: false, guarded: false } : minted;
}
