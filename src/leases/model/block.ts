import type { BaseRecord } from './record.ts';
import type { CallerPattern, CallerName } from './run.ts';

/** An operator's order that some callers have no runs. */
export interface Block extends BaseRecord {
  readonly kind: 'block';
  /** `ending` until their runs are known to have been ended. New ones are refused in both. */
  readonly state: 'ending' | 'standing';
  readonly callers: CallerPattern;
  readonly by: CallerName;
  readonly reason: string;
  /** Null if it stands until it is lifted. */
  readonly until: number | null;
}

export function isInForce(block: Block, now: number): boolean {
  return block.until === null || now < block.until;
}
