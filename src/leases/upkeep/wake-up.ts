import type { Context } from '../replica/context.ts';
import { hasCode } from '../ports/errors.ts';
import { stepGuard } from '../guards/guard-step.ts';
import { stepJob } from '../jobs/finish-jobs.ts';
import { stepBlock } from '../operator/blocks.ts';
import { stepRun } from '../runs/run-step.ts';
import { stepLease } from './lease-step.ts';

const RETRY_MS = 1_000;

async function step(context: Context, id: string, version: number): Promise<number | null> {
  const loaded = await context.records.loadAny(id);
  // A newer version has a wake-up of its own.
  if (loaded?.record.version !== version || loaded.record.dueAt === null) return null;
  const earlyByMs = loaded.record.dueAt - context.clock.now();
  if (earlyByMs > 0) return earlyByMs;

  const { record, seenAt } = loaded;
  if (record.kind === 'run') await stepRun(context, { run: record, seenAt });
  else if (record.kind === 'lease') await stepLease(context, record);
  else if (record.kind === 'guard') await stepGuard(context, record);
  else if (record.kind === 'job') await stepJob(context, record);
  else if (record.kind === 'block') await stepBlock(context, record);
  else await context.records.remove([record]);
  return null;
}

/** The handler of every timed step: loads the record, does what is due, and saves. It never rejects. */
export async function wakeUp(context: Context, id: string, version: number): Promise<number | null> {
  try {
    return await context.tasks.track(step(context, id, version));
  } catch (error) {
    // The record is still due, so after an outage the sweeper brings it back sooner than a delay would.
    return hasCode(error, 'store_unavailable') ? null : RETRY_MS;
  }
}
