// Works out from Vault's reply to a mint whether the credential can be renewed and revoked, whether it dies with
// its guard, and when it expires. A Vault lease alone does not answer this, because the engines differ.
import type { SecretData } from '../../leases/model/secret.ts';
import { type GuardAccess, type Minted, ProviderError } from '../../leases/ports/provider.ts';
import { isMapping } from '../../util/json.ts';
import type { VaultAuthReply, VaultReply } from './client.ts';
import { guardPoliciesOf } from './guards.ts';
import { sshCertificateExpiry } from './ssh-certificate.ts';

/** The traits of a credential over which Vault has no control once the credential is issued. */
const UNMANAGED = { handle: {}, renewable: false, revocable: false, guarded: false } as const;

function expiryAfter(seconds: unknown): Minted['expiry'] {
  return typeof seconds === 'number' && seconds > 0 ? { ttlMs: seconds * 1000 } : null;
}

/** The expiry that is built into the credential, such as a certificate's. No Vault lease can change it. */
function builtInExpiry(data: SecretData): Minted['expiry'] {
  const stated = data.expiration ?? data.expires_at_seconds;
  if (typeof stated === 'number' && stated > 0) return { at: stated * 1000 };
  if (typeof stated === 'string' && !Number.isNaN(Date.parse(stated))) return { at: Date.parse(stated) };
  const sshExpiry = typeof data.signed_key === 'string' ? sshCertificateExpiry(data.signed_key) : undefined;
  return sshExpiry === undefined ? expiryAfter(data.ttl) : { at: sshExpiry };
}

function isStsKey(data: SecretData): boolean {
  return Boolean(data.access_key) && Boolean(data.session_token ?? data.security_token);
}

function isKeyValue(reply: VaultReply, data: SecretData): boolean {
  if (reply.mount_type) return ['kv', 'generic', 'cubbyhole'].includes(reply.mount_type);
  // Older Vaults send no `mount_type`. There, KV version 2 has metadata, and version 1 a duration without a lease.
  return isMapping(data.metadata) || (Boolean(reply.lease_duration) && !isStsKey(data));
}

function classifyToken(auth: VaultAuthReply, guard: GuardAccess): Minted {
  const policies = auth.policies ?? [];
  const inheritedPolicy = guardPoliciesOf(guard.handle).find((policy) => policies.includes(policy));
  // The other kind, a batch token, has no accessor, and so can be neither renewed nor revoked.
  const isServiceToken = auth.accessor !== '';
  return {
    data: { token: auth.client_token, client_token: auth.client_token, accessor: auth.accessor, policies },
    handle: isServiceToken ? { accessor: auth.accessor } : {},
    providerId: auth.accessor || undefined,
    expiry: expiryAfter(auth.lease_duration),
    renewable: isServiceToken && auth.renewable,
    revocable: isServiceToken,
    guarded: auth.orphan === false,
    rejection:
      inheritedPolicy &&
      `The token was not delivered, because it inherited the guard's policy "${inheritedPolicy}", ` +
        "which allows every role's path. Set allowed_policies on the token role.",
  };
}

function classifyKeyValue(data: SecretData, path: string): Minted {
  // KV version 2 nests the secret's fields under `data`, beside `metadata`.
  const isVersion2 = path.includes('/data/') && isMapping(data.metadata) && 'version' in data.metadata;
  return { ...UNMANAGED, data: isVersion2 && isMapping(data.data) ? data.data : data, expiry: null };
}

/** Classifies anything but a Vault token. */
function classifySecret(reply: VaultReply, path: string): Minted {
  const data = reply.data ?? {};
  if (!reply.lease_id && isKeyValue(reply, data)) return classifyKeyValue(data, path);
  // An STS key may come with a Vault lease, but revoking that lease does not stop the key.
  if (!reply.lease_id || isStsKey(data)) {
    const expiry = builtInExpiry(data) ?? expiryAfter(reply.lease_duration);
    return { ...UNMANAGED, data, expiry, providerId: reply.lease_id || undefined };
  }
  const renewable = reply.renewable === true;
  return {
    data,
    handle: { lease_id: reply.lease_id },
    providerId: reply.lease_id,
    expiry: (renewable ? null : builtInExpiry(data)) ?? expiryAfter(reply.lease_duration),
    renewable,
    revocable: true,
    guarded: true,
  };
}

/** The mint that a reply answers. */
export interface MintContext {
  readonly path: string;
  /** The role's setting: true requires a revocable credential, and false says that revoking has no effect. */
  readonly revocable: boolean | undefined;
  readonly guard: GuardAccess;
}

export function classify(reply: VaultReply, { path, revocable, guard }: MintContext): Minted {
  if (!reply.auth && !reply.data && !reply.lease_id) {
    throw new ProviderError(
      'refused',
      `Vault returned no secret for ${path}. Check the role's path and method.`,
    );
  }
  const minted = reply.auth ? classifyToken(reply.auth, guard) : classifySecret(reply, path);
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
      rejection: `The role demands a revocable credential, but the credential from ${path} cannot be revoked.`,
    };
  }
  return revocable === false ? { ...minted, revocable: false, guarded: false } : minted;
}
