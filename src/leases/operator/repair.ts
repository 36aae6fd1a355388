import type { Context } from '../context.ts';
import { hasCode } from '../errors.ts';
import type { Place } from '../ports/store.ts';

/**
 * The first release knows nothing of the newer indexes and lines, so beside it they can name a record that has moved
 * on or gone. Resolves to true if this one did.
 */
export async function repairFiling(context: Context, id: string, place: Place): Promise<boolean> {
  try {
    const record = (await context.records.loadAny(id))?.record;
    if (record?.filedAs !== undefined && record.filedAs === record.state) return false;
    if (record) await context.records.save(record, record);
    else await context.store.forget(id, place);
    return true;
  } catch (error) {
    if (hasCode(error, 'unknown_format')) return false;
    throw error;
  }
}
