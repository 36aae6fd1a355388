import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { isFinal } from '../model/lease.ts';
import { excuseSilence, type Run } from '../model/run.ts';
import type { SeenRun } from '../records/records.ts';
import { ending, refuseFurtherOpens, windDown } from './end-run.ts';

/** The last lease to become final ends its run. This poll only covers a crash in between. */
const ENDING_POLL_MS = 10_000;
const REMOVAL_BATCH = 100;
const REMOVAL_RETRY_MS = 60 * 60_000;

async function checkActiveRun(context: Context, { run, seenAt }: SeenRun): Promise<void> {
  const { records, clock } = context;
  if (clock.now() >= run.deadline) {
    return windDown(context, await refuseFurtherOpens(context, run, 'deadline'), 'queued');
  }
  const silentAt = seenAt + run.heartbeatTimeoutMs;
  if (clock.now() < silentAt) {
    await records.save(run, { ...run, dueAt: Math.min(silentAt, run.deadline) });
    return;
  }

  const outageEndedAt = await context.presence.lastOutageEnd();
  if (outageEndedAt === null) return;
  const now = clock.now();
  const next = excuseSilence(run, seenAt, outageEndedAt, now) ?? ending(run, 'heartbeat_timeout', now);
  const saved = await records.save(run, next, {
    conditions: { heardFrom: { kind: 'seenAt', id: run.id, seenAt } },
  });
  if (typeof saved !== 'string' && saved.state === 'ending') await windDown(context, saved, 'queued');
}

async function removeRun(context: Context, run: Run): Promise<void> {
  const { records } = context;
  const leases = await records.loadIndex('lease', INDEX.leasesOfRun(run.id));
  if (leases.unreadable > 0) {
    await records.save(run, { ...run, dueAt: context.clock.now() + REMOVAL_RETRY_MS });
    return;
  }
  // A lease that is not final here was minted after its run ended, and sees to its own removal.
  const final = leases.records.filter(isFinal);
  for (let start = 0; start < final.length; start += REMOVAL_BATCH) {
    if (!(await records.remove(final.slice(start, start + REMOVAL_BATCH)))) return;
  }
  await records.remove([run]);
}

/** Does what is due for a run. If it saves nothing, the run stays due and is woken again. */
export async function stepRun(context: Context, seen: SeenRun): Promise<void> {
  const { run } = seen;
  switch (run.state) {
    case 'active':
      return checkActiveRun(context, seen);
    case 'ending':
      await windDown(context, run, 'queued');
      await context.records.save(run, { ...run, dueAt: context.clock.now() + ENDING_POLL_MS });
      return;
    case 'ended':
      return removeRun(context, run);
  }
}
