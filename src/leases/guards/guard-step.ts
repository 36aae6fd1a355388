import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { type Guard, isBusy } from '../model/guard.ts';
import { endGuard, loseLeasesUnder, revokeGuard } from './end-guard.ts';
import { renewGuard } from './renew-guard.ts';

async function isNeeded(context: Context, guard: Guard): Promise<boolean> {
  if (isBusy(guard, context.clock.now())) return true;
  const run = await context.records.load('run', guard.runId);
  if (run?.state === 'active') return true;
  // No intent is saved once the run is not active, so none can appear after this look.
  const live = await context.records.loadIndex('lease', INDEX.liveOfRun(guard.runId));
  return live.unreadable > 0 || live.records.some((lease) => lease.state === 'opening');
}

/** Does what is due for a guard. */
export async function stepGuard(context: Context, guard: Guard): Promise<void> {
  if (guard.state === 'revoking') {
    await loseLeasesUnder(context, guard);
    await revokeGuard(context, guard);
  } else if (await isNeeded(context, guard)) {
    await renewGuard(context, guard);
  } else {
    await endGuard(context, guard, 'queued');
  }
}
