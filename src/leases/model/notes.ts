// Records that only have to be remembered for a while.
import type { BaseRecord } from './record.ts';
import type { Caller } from './run.ts';

/** A CI job, or a group of them, that its CI system has reported finished. Its tokens begin no more runs. */
export interface FinishedJob extends BaseRecord {
  readonly kind: 'job';
  /** `ending` until its runs are known to have been ended. */
  readonly state: 'ending' | 'ended';
  /** By then every token of the job is too old to be accepted. */
  readonly keepUntil: number;
}

/** Why a caller may not have a role. It is for operators: the caller is told only that it may not. */
export interface Denial {
  readonly caller: Caller;
  /** Null if no role at all allows the caller. */
  readonly role: string | null;
  readonly causes: readonly string[];
}

export interface DenialRecord extends BaseRecord, Denial {
  readonly kind: 'denial';
  readonly state: 'kept';
}
