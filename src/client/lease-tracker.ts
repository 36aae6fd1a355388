import type { Lease } from '../api/leases.ts';
import type { Heartbeat } from '../api/runs.ts';

/** A lease whose credential stopped working before the client closed the lease. */
export interface LostLease {
  readonly id: string;
  readonly role: string;
  /**
   * Why the lease was closed or the run ended, or `unknown_to_broker` if the broker has no record of the
   * lease.
   */
  readonly reason: string;
}

/** A lease that cannot be renewed past `max_expires_at`. */
export interface ExpiringLease {
  readonly id: string;
  readonly role: string;
  readonly max_expires_at: string;
}

export interface LeaseListeners {
  /** Called once for each lease that this client opened and then lost. */
  onLost?: ((lease: LostLease) => void) | undefined;
  /** Called once for each lease whose renewal has reached the provider's maximum. */
  onExpiring?: ((lease: ExpiringLease) => void) | undefined;
}

/** The reasons that the broker gives for a credential that it finds already revoked. */
const FOUND_REVOKED_REASONS = ['revoked_elsewhere', 'guard_lost'];

interface TrackedLease {
  readonly role: string;
  maxExpiresAt: string | null;
  /** False once this client has closed the lease or has reported it lost. */
  isActive: boolean;
  /** True once this client has asked the broker to close the lease. */
  isClosing: boolean;
  readonly isLock: boolean;
  /**
   * True if this client's own request may have revoked the credential, and the broker's store may have lost that
   * revocation. The broker then finds the credential revoked and takes it for lost, which the client does not report.
   */
  mayHaveBeenRevoked: boolean;
}

/**
 * Tracks the leases that one client opened, and tells the listeners once when a lease is lost or expiring.
 */
export class LeaseTracker {
  readonly #leases = new Map<string, TrackedLease>();
  readonly #listeners: LeaseListeners;

  constructor(listeners: LeaseListeners) {
    this.#listeners = listeners;
  }

  add({ id, role, exclusive, max_expires_at: maxExpiresAt }: Lease): void {
    this.#leases.set(id, {
      role,
      maxExpiresAt,
      isActive: true,
      isClosing: false,
      isLock: exclusive,
      mayHaveBeenRevoked: false,
    });
  }

  /** Whether this client opened the lease, whatever has happened to the lease since. */
  has(id: string): boolean {
    return this.#leases.has(id);
  }

  /** The ids of the leases that are active as far as this client knows. */
  activeIds(): string[] {
    return [...this.#leases].filter(([, lease]) => lease.isActive).map(([id]) => id);
  }

  /** The ids of the active leases that this client is not closing. The broker is expected to have these. */
  expectedIds(): string[] {
    return this.activeIds().filter((id) => !this.#isClosing(id));
  }

  /** The ids of the leases that this client has asked to close, and that the broker has since shown as over. */
  closedIds(): string[] {
    return [...this.#leases].filter(([, lease]) => lease.isClosing && !lease.isActive).map(([id]) => id);
  }

  /** Whether one of these leases is a lock that this client still relies on. */
  reliesOnLockAmong(ids: readonly string[]): boolean {
    return this.expectedIds().some((id) => this.#leases.get(id)?.isLock && ids.includes(id));
  }

  /**
   * The next time, by the broker's clock, at which an active lease reaches its maximum. Infinity if none
   * will.
   */
  nextMaxExpiryAt(now: number): number {
    const times = [...this.#leases.values()].flatMap(({ isActive, maxExpiresAt }) =>
      isActive && maxExpiresAt ? [Date.parse(maxExpiresAt)] : [],
    );
    return Math.min(...times.filter((time) => time > now));
  }

  markClosing(id: string): void {
    const lease = this.#leases.get(id);
    if (lease) lease.isClosing = true;
  }

  /**
   * Notes that a failed close or end may still have revoked credentials. Locks are left out, so that a forced unlock
   * is always reported.
   */
  markCloseFailed(isRunEnding: boolean): void {
    for (const lease of this.#leases.values())
      if ((lease.isClosing || isRunEnding) && !lease.isLock) lease.mayHaveBeenRevoked = true;
  }

  /** Reports a lease that the broker no longer keeps, unless this client has asked for that. */
  markLostUnlessClosing(id: string, reason: string): void {
    if (!this.#isClosing(id)) this.markLost(id, reason);
  }

  /** Records the broker's reply to a close. The reply may say that the lease had already been lost. */
  markClosed({ id, lost, reason }: Lease): void {
    const lease = this.#leases.get(id);
    if (lost) this.markLost(id, reason ?? 'expired');
    else if (lease) lease.isActive = false;
  }

  markLost(id: string, reason: string): void {
    const lease = this.#leases.get(id);
    if (!lease?.isActive) return;
    lease.isActive = false;
    if (lease.mayHaveBeenRevoked && FOUND_REVOKED_REASONS.includes(reason)) return;
    this.#listeners.onLost?.({ id, role: lease.role, reason });
  }

  /**
   * Records a heartbeat's reply. `expectedIds` is what that method returned before the heartbeat was sent.
   */
  applyHeartbeat(heartbeat: Heartbeat, expectedIds: readonly string[]): void {
    for (const { id, reason } of heartbeat.lost_leases) this.markLost(id, reason);
    for (const id of expectedIds)
      if (!heartbeat.active_leases.includes(id)) this.markLostUnlessClosing(id, 'unknown_to_broker');
    for (const expiring of heartbeat.expiring_leases) this.#markExpiring(expiring);
  }

  #isClosing(id: string): boolean {
    return this.#leases.get(id)?.isClosing ?? false;
  }

  #markExpiring(expiring: ExpiringLease): void {
    const lease = this.#leases.get(expiring.id);
    if (!lease?.isActive) return;
    const wasKnown = lease.maxExpiresAt !== null;
    lease.maxExpiresAt = expiring.max_expires_at;
    if (!wasKnown) this.#listeners.onExpiring?.(expiring);
  }
}
