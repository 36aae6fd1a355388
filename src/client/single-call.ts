import { type Call, Http } from './http.ts';
import { retrying } from './retry.ts';
import { CALL_TIMEOUT_MS } from './run.ts';
import type { Settings } from './settings.ts';

/** One call that is safe to repeat, outside any run that this process keeps alive. */
export async function callOnce<Reply>(settings: Settings, call: Omit<Call, 'timeoutMs'>): Promise<Reply> {
  const http = new Http(settings);
  try {
    return await retrying(settings.firstContactMs, call.signal, () =>
      http.send<Reply>({ ...call, timeoutMs: CALL_TIMEOUT_MS }),
    );
  } finally {
    http.close();
  }
}
