// The lifecycle's time limits and delays. `jitter` is always a random number from 0 up to 1.

/** The delay before the first retry of a renewal or a revocation. The delay doubles with each failure. */
const FIRST_RETRY_MS = 1_000;
const MAX_REVOKE_RETRY_MS = 5 * 60_000;
const MAX_RENEW_RETRY_MS = 30_000;
const MIN_DELAY_MS = 100;

/**
 * The delay of the wake-up for work that a request does itself.
 * If the replica dies during the request, the wake-up finishes the work.
 */
export const FALLBACK_DELAY_MS = 2_000;

/** How long a close, a renewal or a run's end waits for the provider before answering with the present state. */
export const REQUEST_WAIT_MS = 4_000;

/** The time that an open has before its mint: to wait for a free slot, and to get a guard. */
export const OPEN_PREPARATION_MS = 20_000;

/** The time that an open has after its mint, to save the result. */
export const OPEN_COMMIT_MS = 5_000;

export const MIN_HEARTBEAT_TIMEOUT_MS = 2_000;

/** The delay until the next renewal: 45 to 55 % of the TTL, so that leases opened together drift apart. */
export function renewalDelayMs(ttlMs: number, jitter: number): number {
  return Math.round(ttlMs * (0.45 + 0.1 * jitter));
}

function backoffMs(failures: number, maxMs: number, jitter: number): number {
  return Math.round(Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), maxMs) * (1 - 0.2 * jitter));
}

export function revokeRetryDelayMs(failures: number, jitter: number): number {
  return backoffMs(failures, MAX_REVOKE_RETRY_MS, jitter);
}

/**
 * The delay before a failed renewal is tried again. The delay is at most a quarter of the credential's remaining
 * life, so that a retry falls into even a short break between two outages.
 */
export function renewRetryDelayMs(failures: number, remainingMs: number, jitter: number): number {
  const quarterOfRest = Math.max(Math.floor(remainingMs / 4), MIN_DELAY_MS);
  return Math.min(backoffMs(failures, MAX_RENEW_RETRY_MS, jitter), quarterOfRest, remainingMs);
}

/**
 * When a client should next call the renew route. That call may be the client's only heartbeat,
 * so the time is at most a third of the heartbeat timeout ahead. The time is never in the past.
 */
export function clientRenewAt(dueAt: number | null, heartbeatTimeoutMs: number, now: number): number {
  const latest = now + Math.floor(heartbeatTimeoutMs / 3);
  return Math.min(Math.max(dueAt ?? latest, now + MIN_DELAY_MS), latest);
}

/** The earlier of two times, where null means never. */
export function earlier(first: number | null, second: number | null): number | null {
  return first === null || second === null ? (first ?? second) : Math.min(first, second);
}
