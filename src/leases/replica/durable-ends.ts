// An end takes effect at once, but is final only when a failover of the store can no longer undo the end.
import { hasCode } from '../ports/errors.ts';
import type { AnyRecord } from '../records/indexes.ts';
import type { Context } from './context.ts';
import { retryThroughOutage } from './waiting.ts';

const MAX_WRITES = 3;

export interface End {
  /** The record as the end has saved it. */
  readonly record: AnyRecord;
  /** The states in which the record shows the end. */
  readonly states: readonly string[];
  /** Saves the end again, after a failover has lost the write. Resolves to undefined if the record is gone. */
  saveAgain(this: void): Promise<AnyRecord | undefined>;
}

/**
 * Resolves to whether the end is safe from a failover. If the store cannot promise that yet, this replica keeps
 * checking in the background, and saves the end again if a failover loses the end.
 */
export async function makeDurable(context: Context, end: End): Promise<boolean> {
  const { records, tasks } = context;
  let record: AnyRecord | undefined = end.record;
  const attempt = async (): Promise<boolean> => {
    for (let writes = 0; record && writes < MAX_WRITES; writes++) {
      if (await records.awaitDurable(record, end.states)) return true;
      record = await end.saveAgain();
    }
    return false;
  };
  try {
    return await attempt();
  } catch (error) {
    if (!hasCode(error, 'store_unavailable')) throw error;
    const key = `${end.record.id} durable`;
    void tasks.track(tasks.singleFlight(key, () => retryThroughOutage(context, attempt)));
    return false;
  }
}
