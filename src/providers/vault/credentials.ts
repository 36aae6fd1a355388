import type { CredentialOperations, Handle, Renewal, RenewRequest } from '../../leases/ports/provider.ts';
import { authOf, toVaultSeconds } from './client.ts';
import { VaultApiError, vaultErrorStartsWith } from './errors.ts';
import type { VaultSession } from './session.ts';

// How Vault's error messages start when a token or a lease no longer exists.
const TOKEN_GONE_PHRASES = ['invalid accessor', 'token not found', 'bad token'];
const LEASE_GONE_PHRASES = ['lease not found', 'lease expired', 'lease is expired', 'invalid lease'];

/** Whether a renewal failed because the credential, though still alive, cannot be extended. */
function isExhausted(error: unknown): boolean {
  const isPastMaxTtl = error instanceof VaultApiError && error.text.includes('past the max TTL');
  return isPastMaxTtl || vaultErrorStartsWith(error, 'lease is not renewable');
}

/**
 * Renews and revokes Vault leases by `lease_id`, and Vault tokens by `accessor`.
 * These calls use the broker's own login, so they need neither a guard nor any sealed value.
 */
export function createCredentialOperations(
  session: VaultSession,
  revokeTimeoutMs: number,
): CredentialOperations {
  /** Resolves to the number of seconds that Vault granted. */
  async function requestRenewal({ handle: { accessor, lease_id }, ttlMs }: RenewRequest): Promise<number> {
    const increment = toVaultSeconds(ttlMs);
    if (accessor === undefined) {
      const reply = await session.call({ path: 'sys/leases/renew', body: { lease_id, increment } });
      return reply.lease_duration ?? 0;
    }
    const reply = await session.call({ path: 'auth/token/renew-accessor', body: { accessor, increment } });
    return authOf(reply).lease_duration;
  }

  return {
    async renew(request): Promise<Renewal> {
      try {
        const grantedSeconds = await requestRenewal(request);
        return grantedSeconds > 0
          ? { outcome: 'renewed', ttlMs: grantedSeconds * 1000 }
          : { outcome: 'exhausted' };
      } catch (error) {
        if (vaultErrorStartsWith(error, ...LEASE_GONE_PHRASES, ...TOKEN_GONE_PHRASES))
          return { outcome: 'gone' };
        if (isExhausted(error)) return { outcome: 'exhausted' };
        throw error;
      }
    },

    async revoke({ accessor, lease_id }: Handle): Promise<void> {
      if (accessor === undefined) {
        // Without `sync`, Vault may only queue the revocation.
        await session.call({
          path: 'sys/leases/revoke',
          body: { lease_id, sync: true },
          timeoutMs: revokeTimeoutMs,
        });
        return;
      }
      try {
        await session.call({
          path: 'auth/token/revoke-accessor',
          body: { accessor },
          timeoutMs: revokeTimeoutMs,
        });
      } catch (error) {
        const isAlreadyGone = vaultErrorStartsWith(error, 'invalid accessor', 'token not found');
        if (!isAlreadyGone) throw error;
      }
    },
  };
}
