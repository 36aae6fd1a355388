import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, SubletError } from './errors.ts';

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 1_000;

/** An open that a dead replica began is given up after about two minutes, and only then can be tried afresh. */
const SLOW_OPEN_PATIENCE_MS = 3 * 60_000;

/** Whether the same call may well succeed in a moment. */
export function mayPass(error: unknown): boolean {
  if (!(error instanceof SubletError)) return false;
  if (error.code === 'unexpected_reply') return [429, 502, 503, 504].includes(error.status ?? 0);
  return (
    error.status === 503 ||
    ['unreachable', 'open_in_progress', 'unknown_signing_key', 'rate_limited'].includes(error.code)
  );
}

/** Repeats a call that is safe to repeat. When time is up, the last error is the result. */
export async function retrying<T>(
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
        ? Math.max(timeoutMs, SLOW_OPEN_PATIENCE_MS)
        : timeoutMs;
      if (!mayPass(error) || performance.now() - startedAt >= limitMs) throw error;
    }
    await sleep(delayMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(() =>
      signal?.throwIfAborted(),
    );
  }
}

/** Rejects as soon as the signal fires. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}
