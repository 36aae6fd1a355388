import type { Lease } from '../api/leases.ts';
import type { Heartbeat } from '../api/runs.ts';

/** A lease whose credential stopped working while it was still wanted. */
export interface LostLease {
  readonly id: string;
  readonly role: string;
  /** The lease's or the run's reason, or `unknown_to_broker` if the broker has no record of it. */
  readonly reason: string;
}

/** A lease that renewal cannot carry past a known time. */
export interface ExpiringLease {
  readonly id: string;
  readonly role: string;
  readonly max_expires_at: string;
}

export interface LeaseListeners {
  /** Called once for each lease that this client opened and then lost. */
  onLost?: ((lease: LostLease) => void) | undefined;
  /** Called once for each lease whose renewal has met the provider's maximum. */
  onExpiring?: ((lease: ExpiringLease) => void) | undefined;
}

interface Holding {
  readonly role: string;
  maxExpiresAt: string | null;
  /** Closed by us, or already reported lost. */
  settled: boolean;
}

/** The leases that one client opened, and what its owner has been told about them. */
export class Holdings {
  readonly #leases = new Map<string, Holding>();
  readonly #listeners: LeaseListeners;

  constructor(listeners: LeaseListeners) {
    this.#listeners = listeners;
  }

  add({ id, role, max_expires_at: maxExpiresAt }: Lease): void {
    this.#leases.set(id, { role, maxExpiresAt, settled: false });
  }

  has(id: string): boolean {
    return this.#leases.has(id);
  }

  /** The ids of the leases that should be active. */
  held(): string[] {
    return [...this.#leases].filter(([, holding]) => !holding.settled).map(([id]) => id);
  }

  /** When the next held lease is known to die, by the broker's clock. */
  nextLossAt(now: number): number {
    const times = [...this.#leases.values()].map(({ settled, maxExpiresAt }) =>
      settled ? NaN : Date.parse(maxExpiresAt ?? ''),
    );
    return Math.min(...times.filter((time) => time > now));
  }

  /** Takes in a lease's last word from the broker. */
  settle({ id, lost, reason }: Lease): void {
    const holding = this.#leases.get(id);
    if (lost) this.lose(id, reason ?? 'expired');
    else if (holding) holding.settled = true;
  }

  lose(id: string, reason: string): void {
    const holding = this.#leases.get(id);
    if (!holding || holding.settled) return;
    holding.settled = true;
    this.#listeners.onLost?.({ id, role: holding.role, reason });
  }

  /** `expected` are the leases that the heartbeat must name: held before it was sent, and not being closed. */
  review(heartbeat: Heartbeat, expected: readonly string[]): void {
    for (const { id, reason } of heartbeat.lost_leases) this.lose(id, reason);
    for (const id of expected) if (!heartbeat.active_leases.includes(id)) this.lose(id, 'unknown_to_broker');
    for (const lease of heartbeat.expiring_leases) {
      const holding = this.#leases.get(lease.id);
      if (!holding || holding.settled) continue;
      const isNews = holding.maxExpiresAt === null;
      holding.maxExpiresAt = lease.max_expires_at;
      if (isNews) this.#listeners.onExpiring?.(lease);
    }
  }
}
