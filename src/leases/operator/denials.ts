// Stored denials, which let an operator see why the policy refused a request.
import type { Denial, DenialRecord } from '../model/denial.ts';
import { idForKey } from '../model/ids.ts';
import { FORMAT } from '../model/record.ts';
import { BrokerError } from '../ports/errors.ts';
import { INDEX } from '../records/indexes.ts';
import { hasRoom, type Records } from '../records/records.ts';
import type { Context } from '../replica/context.ts';

const MAX_DENIALS = 10_000;

/** Anyone can get a token from a shared issuer such as GitHub, so one account must not use up all the room. */
const MAX_DENIALS_PER_ACCOUNT = 100;

/** Saves a denial until `runs.retention` has passed. Beyond the limits nothing is saved, and only the log has the denial. */
export async function saveDenial(
  { records, clock, policy }: Pick<Context, 'records' | 'clock' | 'policy'>,
  requestId: string,
  denial: Denial,
): Promise<void> {
  const now = clock.now();
  const record: DenialRecord = {
    ...denial,
    format: FORMAT,
    kind: 'denial',
    id: idForKey('denial', requestId),
    version: 0,
    state: 'kept',
    createdAt: now,
    dueAt: now + policy.limits.retentionMs,
  };
  await records.save(null, record, {
    conditions: {
      storeFull: hasRoom(INDEX.denials, MAX_DENIALS),
      accountFull: hasRoom(INDEX.denialsOfAccount(denial.caller.account), MAX_DENIALS_PER_ACCOUNT),
    },
    isNewWork: true,
  });
}

export async function loadDenial(records: Records, requestId: string): Promise<DenialRecord> {
  const record = await records.load('denial', idForKey('denial', requestId));
  if (record) return record;
  throw new BrokerError(
    'not_found',
    "No denial with that request id is kept. Look for the id in the broker's log.",
  );
}
