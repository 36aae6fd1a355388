// A model of Vault and its database. As with real Vault, revoking a guard only queues the revocation of the guard's
// leases, and a guard that ends during a mint leaks that mint's credential.
import { ProviderError } from '../../src/leases/ports/provider.ts';
import type { VirtualClock } from '../leases/virtual-clock.ts';
import type { Chance } from './chance.ts';

export const TTL_MS = 30_000;
export const MINT_TIMEOUT_MS = 10_000;

/** Long enough that nothing but a revocation ends a login within a simulation. */
const LONG_TTL_MS = 3_600_000;

interface Credential {
  expiresAt: number;
  guard?: string;
}

export class SimVault {
  /** The database's users. A user stays here until Vault has really dropped it. */
  readonly users = new Map<string, Credential>();
  readonly guards = new Map<string, Credential>();
  isSealed = false;
  isDatabaseDown = false;
  private count = 0;

  constructor(
    private readonly clock: VirtualClock,
    private readonly chance: Chance,
  ) {}

  /** Removes what has expired. Vault can do that only while Vault is unsealed and the database is up. */
  removeExpired() {
    if (this.isSealed) return;
    for (const [id, { expiresAt }] of this.guards) if (this.clock.now() >= expiresAt) this.guards.delete(id);
    if (!this.isDatabaseDown) for (const id of this.users.keys()) if (!this.isLive(id)) this.users.delete(id);
  }

  isLive(id: string): boolean {
    const credential = this.users.get(id) ?? this.guards.get(id);
    return (
      credential !== undefined &&
      this.clock.now() < credential.expiresAt &&
      (!credential.guard || this.isLive(credential.guard))
    );
  }

  private requireUp(needsDatabase: boolean) {
    if (this.isSealed || (needsDatabase && this.isDatabaseDown))
      throw new ProviderError('unavailable', 'down');
  }

  private operationsOn(credentials: Map<string, Credential>) {
    return {
      renew: ({ handle, ttlMs }) => {
        this.requireUp(credentials === this.users);
        if (!this.isLive(handle.id)) return { outcome: 'gone' };
        credentials.get(handle.id)!.expiresAt = this.clock.now() + ttlMs;
        return { outcome: 'renewed', ttlMs };
      },
      revoke: (handle) => {
        this.requireUp(credentials === this.users && credentials.has(handle.id));
        credentials.delete(handle.id);
      },
    };
  }

  readonly leaseCalls = this.operationsOn(this.users);
  readonly guardCalls = {
    ...this.operationsOn(this.guards),
    create: () => {
      this.requireUp(false);
      const id = `guard-${this.count++}`;
      this.guards.set(id, { expiresAt: this.clock.now() + TTL_MS });
      return { secret: id, handle: { id }, ttlMs: TTL_MS };
    },
  };

  async mint(guard: string, takesMs: number) {
    this.requireUp(true);
    if (!this.isLive(guard)) throw new ProviderError('denied', 'bad token');
    await this.clock.sleep(takesMs);
    const [id, ttlMs] = [`user-${this.count++}`, this.chance.pick([TTL_MS, LONG_TTL_MS])];
    this.users.set(id, {
      expiresAt: this.clock.now() + ttlMs,
      guard: this.isLive(guard) ? guard : undefined,
    });
    return {
      data: { id },
      handle: { id },
      expiry: { ttlMs },
      renewable: true,
      revocable: true,
      guarded: true,
    };
  }
}
