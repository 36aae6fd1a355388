import type { BaseRecord } from './record.ts';
import type { Caller } from './run.ts';

/** Why the policy refused a caller. Only operators see the causes: the caller learns no more than the refusal. */
export interface Denial {
  readonly caller: Caller;
  /** The role that was refused. Null if the caller named no role, and no role allows the caller. */
  readonly role: string | null;
  /** The conditions that the caller did not meet. */
  readonly causes: readonly string[];
}

/** A stored denial, which an operator can look up by the id of the refused request. */
export interface DenialRecord extends BaseRecord, Denial {
  readonly kind: 'denial';
  readonly state: 'kept';
}
