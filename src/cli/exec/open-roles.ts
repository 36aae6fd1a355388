import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../client/errors.ts';
import type { OpenedLease, Run } from '../../client/index.ts';
import { say } from '../output.ts';

const FIRST_POLL_MS = 500;
const MAX_POLL_MS = 5_000;
const FRESH_MS = 2_000;

async function openWhenFree(
  run: Run,
  role: string,
  giveUpAt: number,
  signal: AbortSignal,
): Promise<OpenedLease> {
  let lastSaid: string | undefined;
  for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(pollMs * 1.5, MAX_POLL_MS)) {
    try {
      return await run.open(role, { signal });
    } catch (error) {
      if (!hasCode(error, 'lock_held') || performance.now() >= giveUpAt) throw error;
      if (error.message !== lastSaid) say(`Waiting. ${(lastSaid = error.message)}`);
    }
    await sleep(Math.min(pollMs * (0.75 + Math.random() / 2), giveUpAt - performance.now()), undefined, {
      signal,
    });
  }
}

export async function openRoles(
  run: Run,
  roles: readonly string[],
  waitSeconds: number | undefined,
  signal: AbortSignal,
): Promise<OpenedLease[]> {
  if (waitSeconds === undefined) return Promise.all(roles.map((role) => run.open(role, { signal })));
  const startedAt = performance.now();
  const giveUpAt = startedAt + waitSeconds * 1000;
  const leases: OpenedLease[] = [];
  // In one order, so that two jobs do not each wait for a lock that the other has.
  for (const role of roles.toSorted()) leases.push(await openWhenFree(run, role, giveUpAt, signal));
  if (performance.now() - startedAt < FRESH_MS) return leases;
  // What cannot be renewed has aged while a later lock was waited for.
  const lastLock = leases.findLastIndex(({ exclusive }) => exclusive);
  const refreshed = leases.map(async (lease, position) => {
    if (position > lastLock || lease.renewable || lease.expires_at === null) return lease;
    await run.close(lease.id, { signal });
    return run.open(lease.role, { signal });
  });
  return Promise.all(refreshed);
}
