import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, SubletError } from './errors.ts';

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 1_000;

/**
 * The least time for which `open_in_progress` is retried. If a replica dies during an open, the broker gives
 * that open up after about two minutes, and only then can a retry start it again.
 */
const OPEN_IN_PROGRESS_TIMEOUT_MS = 3 * 60_000;

/** What a proxy or load balancer answers while the broker behind it is busy or away. */
const RETRYABLE_PROXY_STATUSES = [429, 502, 503, 504];

/** Whether the same call may succeed a moment later. */
function isRetryable(error: unknown): boolean {
  if (!(error instanceof SubletError)) return false;
  if (error.code === 'unexpected_reply') return RETRYABLE_PROXY_STATUSES.includes(error.status ?? 0);
  return (
    error.status === 503 ||
    hasCode(error, 'unreachable', 'open_in_progress', 'unknown_signing_key', 'rate_limited')
  );
}

/** Retries a call, which must be safe to repeat, with backoff. After the timeout, throws the last error. */
export async function withRetries<T>(
  timeoutMs: number,
  signal: AbortSignal | undefined,
  call: () => Promise<T>,
): Promise<T> {
  const startedAt = performance.now();
  for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(delayMs * 2, MAX_DELAY_MS)) {
    try {
      return await call();
    } catch (error) {
      const limitMs = hasCode(error, 'open_in_progress')
        ? Math.max(timeoutMs, OPEN_IN_PROGRESS_TIMEOUT_MS)
        : timeoutMs;
      if (!isRetryable(error) || performance.now() - startedAt >= limitMs) throw error;
    }
    // An aborted sleep rejects with an error of its own, but callers expect the signal's reason.
    await sleep(withJitter(delayMs), undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

/** A random delay between half and all of the given one, so that clients do not retry in step. */
export function withJitter(delayMs: number): number {
  return delayMs * (0.5 + Math.random() / 2);
}

/** Waits for `work`, but rejects as soon as the signal is aborted. The work itself continues. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}
