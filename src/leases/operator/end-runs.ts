import type { Context } from '../replica/context.ts';
import type { Run } from '../model/run.ts';
import type { Order } from '../ports/observer.ts';
import { refuseFurtherOpens, windDownAll } from '../runs/end-run.ts';
import { listRuns, type Page, type RunFilter } from './queries.ts';

const RUNS_A_PAGE = 100;

export async function endByOrder(context: Context, run: Run, order: Order): Promise<Run> {
  if (run.state === 'active') context.observe({ type: 'operator', request: order, action: 'end_run', run });
  return refuseFurtherOpens(context, run, 'operator');
}

export function runsToEnd(
  context: Context,
  filter: RunFilter,
  cursor: string | undefined,
): Promise<Page<Run>> {
  return listRuns(context, { ...filter, state: 'active', cursor, limit: RUNS_A_PAGE });
}

/** Ends one page of the active runs that match. Their revocations are left to the queue. */
export async function endRuns(
  context: Context,
  filter: RunFilter,
  cursor: string | undefined,
  order: Order,
): Promise<Page<Run>> {
  const page = await runsToEnd(context, filter, cursor);
  const items = await Promise.all(page.items.map((run) => endByOrder(context, run, order)));
  await windDownAll(context, items, 'queued');
  return { items, nextCursor: page.nextCursor };
}
