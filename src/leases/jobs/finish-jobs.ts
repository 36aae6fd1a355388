import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import type { FinishedJob } from '../model/notes.ts';
import { FORMAT } from '../model/record.ts';
import type { Run } from '../model/run.ts';
import { refuseFurtherOpens, windDownAll } from '../runs/end-run.ts';
import { FALLBACK_DELAY_MS } from '../model/timing.ts';
import { jobRecordId } from '../model/ids.ts';

const BATCH = 50;

async function endRunsOf(context: Context, jobId: string): Promise<Run[]> {
  const { records: runs } = await context.records.loadIndex('run', INDEX.runsOfJob(jobId));
  return Promise.all(runs.map((run) => refuseFurtherOpens(context, run, 'webhook')));
}

/**
 * A run is begun only if its job has no such record, and this looks for runs only after saving one.
 * So however the two race, the run is either refused or found.
 */
async function finishJob(context: Context, key: string, keepMs: number): Promise<Run[]> {
  const now = context.clock.now();
  const job: FinishedJob = {
    format: FORMAT,
    kind: 'job',
    id: jobRecordId(key),
    version: 0,
    state: 'ending',
    createdAt: now,
    keepUntil: now + keepMs,
    dueAt: now + FALLBACK_DELAY_MS,
  };
  // A conflict means that the event has come before.
  await context.records.save(null, job);
  return endRunsOf(context, job.id);
}

/** Resolves to the runs that now open nothing more. Their leases are still to be wound down. */
export async function finishJobs(context: Context, keys: readonly string[], keepMs: number): Promise<Run[]> {
  const runs: Run[] = [];
  for (let start = 0; start < keys.length; start += BATCH) {
    const batch = keys.slice(start, start + BATCH).map((key) => finishJob(context, key, keepMs));
    runs.push(...(await Promise.all(batch)).flat());
  }
  return runs;
}

/** Finishes what the webhook's request may not have, and later forgets the job. */
export async function stepJob(context: Context, job: FinishedJob): Promise<void> {
  if (job.state === 'ended') {
    await context.records.remove([job]);
    return;
  }
  await windDownAll(context, await endRunsOf(context, job.id), 'queued');
  await context.records.save(job, { ...job, state: 'ended', dueAt: job.keepUntil });
}
