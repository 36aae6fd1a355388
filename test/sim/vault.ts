// Behaves as Vault was measured to: a guard only queues its leases, and one that dies during a mint leaks it.
import { ProviderError } from '../../src/leases/ports/provider.ts';
import type { VirtualClock } from '../leases/world.ts';
import type { Chance } from './chance.ts';

export const TTL_MS = 30_000;
export const MINT_TIMEOUT_MS = 10_000;

/** Long enough that nothing but a revocation ends a login within a simulation. */
const LONG_TTL_MS = 3_600_000;

interface Thing {
  expiresAt: number;
  guard?: string;
}

export class SimVault {
  /** The database's users. One stays until Vault has really dropped it. */
  readonly users = new Map<string, Thing>();
  readonly guards = new Map<string, Thing>();
  sealed = false;
  databaseDown = false;
  private count = 0;

  constructor(
    private readonly clock: VirtualClock,
    private readonly chance: Chance,
  ) {}

  /** Vault's own expiry, which needs it unsealed and the database up. */
  tidy() {
    if (this.sealed) return;
    for (const [id, { expiresAt }] of this.guards) if (this.clock.now() >= expiresAt) this.guards.delete(id);
    if (!this.databaseDown) for (const id of this.users.keys()) if (!this.isLive(id)) this.users.delete(id);
  }

  isLive(id: string): boolean {
    const thing = this.users.get(id) ?? this.guards.get(id);
    return (
      thing !== undefined && this.clock.now() < thing.expiresAt && (!thing.guard || this.isLive(thing.guard))
    );
  }

  private require(needsDatabase: boolean) {
    if (this.sealed || (needsDatabase && this.databaseDown)) throw new ProviderError('unavailable', 'down');
  }

  private keeper(things: Map<string, Thing>) {
    return {
      renew: ({ handle, ttlMs }) => {
        this.require(things === this.users);
        if (!this.isLive(handle.id)) return { outcome: 'gone' };
        things.get(handle.id)!.expiresAt = this.clock.now() + ttlMs;
        return { outcome: 'renewed', ttlMs };
      },
      revoke: (handle) => {
        this.require(things === this.users && things.has(handle.id));
        things.delete(handle.id);
      },
    };
  }

  readonly leaseCalls = this.keeper(this.users);
  readonly guardCalls = {
    ...this.keeper(this.guards),
    create: () => {
      this.require(false);
      const id = `guard-${this.count++}`;
      this.guards.set(id, { expiresAt: this.clock.now() + TTL_MS });
      return { secret: id, handle: { id }, ttlMs: TTL_MS };
    },
  };

  async mint(guard: string) {
    this.require(true);
    if (!this.isLive(guard)) throw new ProviderError('denied', 'bad token');
    const takesMs = this.chance.of(0.2) ? this.chance.between(1_000, MINT_TIMEOUT_MS - 1_000) : 20;
    await new Promise<void>((resolve) => this.clock.after(takesMs, resolve));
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
