/** The delay before the first retry of a renewal or a revocation. It doubles from there. */
const FIRST_RETRY_MS = 1_000;
const MAX_REVOKE_RETRY_MS = 5 * 60_000;
const MAX_RENEW_RETRY_MS = 30_000;
const MIN_DELAY_MS = 100;

/** Work tried within a request is due this much later, in case the replica dies over it. */
export const FALLBACK_DELAY_MS = 2_000;

/** How long Close, Renew and a run's end wait for the provider before they answer with what is known. */
export const REQUEST_WAIT_MS = 4_000;

/** An open's time before the mint: waiting for its turn, and getting a guard. */
export const OPEN_PREPARATION_MS = 20_000;

/** An open's time after the mint, for saving the result. */
export const OPEN_COMMIT_MS = 5_000;

export const MIN_HEARTBEAT_TIMEOUT_MS = 2_000;

/** A replica that takes heartbeats says so this often; a longer pause than the gap counts as an outage. */
export const PULSE_INTERVAL_MS = 200;
export const OUTAGE_GAP_MS = 800;

/** At 45–55 % of the grant, so that leases opened together drift apart. */
export function renewalDelayMs(grantedMs: number, fraction: number): number {
  return Math.round(grantedMs * (0.45 + 0.1 * fraction));
}

function backoffMs(failures: number, maxMs: number, fraction: number): number {
  return Math.round(Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), maxMs) * (1 - 0.2 * fraction));
}

export function revokeRetryDelayMs(failures: number, fraction: number): number {
  return backoffMs(failures, MAX_REVOKE_RETRY_MS, fraction);
}

/** Never more than a quarter of what is left, so that a short break between two outages is not missed. */
export function renewRetryDelayMs(failures: number, remainingMs: number, fraction: number): number {
  const partOfRest = Math.max(Math.floor(remainingMs / 4), MIN_DELAY_MS);
  return Math.min(backoffMs(failures, MAX_RENEW_RETRY_MS, fraction), partOfRest, remainingMs);
}

/** When a client should call Renew: often enough to count as its heartbeat, and never in the past. */
export function clientRenewAt(dueAt: number | null, heartbeatTimeoutMs: number, now: number): number {
  const latest = now + Math.floor(heartbeatTimeoutMs / 3);
  return Math.min(Math.max(dueAt ?? latest, now + MIN_DELAY_MS), latest);
}

/** The earlier of two times, where null means never. */
export function earlier(first: number | null, second: number | null): number | null {
  return first === null || second === null ? (first ?? second) : Math.min(first, second);
}
