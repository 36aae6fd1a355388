import type { Handle, CredentialOperations, Renewal, RenewRequest } from '../../leases/ports/provider.ts';
import { authOf } from './client.ts';
import { saysAnyOf, VaultRefusal } from './errors.ts';
import type { Session } from './session.ts';

const TOKEN_GONE = ['invalid accessor', 'token not found', 'bad token'];
const LEASE_GONE = ['lease not found', 'lease expired', 'lease is expired', 'invalid lease'];

export function wholeSeconds(milliseconds: number): number {
  return Math.max(Math.ceil(milliseconds / 1000), 1);
}

function isExhausted(error: unknown): boolean {
  const pastMax = error instanceof VaultRefusal && error.text.includes('past the max TTL');
  return pastMax || saysAnyOf(error, 'lease is not renewable');
}

/** Renews and revokes by `lease_id` or by `accessor`, with the broker's own login and no sealed value. */
export function createKeeper(session: Session, revokeTimeoutMs: number): CredentialOperations {
  async function grantedSeconds({ handle, ttlMs }: RenewRequest): Promise<number> {
    const increment = wholeSeconds(ttlMs);
    const { accessor, lease_id } = handle;
    if (accessor === undefined) {
      return (
        (await session.call({ path: 'sys/leases/renew', body: { lease_id, increment } })).lease_duration ?? 0
      );
    }
    return authOf(await session.call({ path: 'auth/token/renew-accessor', body: { accessor, increment } }))
      .lease_duration;
  }

  return {
    async renew(request): Promise<Renewal> {
      try {
        const seconds = await grantedSeconds(request);
        return seconds > 0 ? { outcome: 'renewed', ttlMs: seconds * 1000 } : { outcome: 'exhausted' };
      } catch (error) {
        if (saysAnyOf(error, ...LEASE_GONE, ...TOKEN_GONE)) return { outcome: 'gone' };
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
        if (!saysAnyOf(error, 'invalid accessor', 'token not found')) throw error;
      }
    },
  };
}
