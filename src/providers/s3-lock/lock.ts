// Terraform's lock protocol, on either of the places where it keeps a lock.
import type { Run } from '../../leases/model/run.ts';
import { ProviderError } from '../../leases/ports/provider.ts';
import { textOf } from '../http.ts';

const FIELDS = ['ID', 'Operation', 'Info', 'Who', 'Version', 'Created', 'Path'] as const;
type LockInfo = Partial<Record<(typeof FIELDS)[number], string>>;

const MAX_FIELD_LENGTH = 512;
const MAX_ROUNDS = 2;

/** The calls that taking and giving back a lock can make, at most, in one place. */
export const MAX_CALLS_A_PLACE = 4 * MAX_ROUNDS;

export interface Found {
  readonly text: string;
  /** Tells this very lock from one that replaces it. */
  readonly version: string;
}

export interface LockPlace {
  /** False if there is a lock already. */
  create(text: string): Promise<boolean>;
  read(): Promise<Found | undefined>;
  /** False if the lock has changed since it was read. */
  remove(found: Found): Promise<boolean>;
}

/** The lease's id in the form of a UUID, so that the lock can be found from the intent alone. */
export function lockIdOf(leaseId: string): string {
  return leaseId.replace(/^lease_(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export function lockInfoOf(
  leaseId: string,
  { id, caller }: Run,
  path: string,
  now: number,
): Required<LockInfo> {
  return {
    ID: lockIdOf(leaseId),
    Operation: 'Sublet lease',
    Info: [leaseId, caller.job?.url ?? []].flat().join(' '),
    // Terraform prints it as it stands.
    Who: `${id} (${(caller.job?.name ?? caller.identity).replace(/\p{C}/gu, ' ')})`,
    Version: 'sublet',
    Created: new Date(now).toISOString(),
    Path: path,
  };
}

/** Whoever can write to the bucket wrote it, so only Terraform's own fields are passed on, and only so much of each. */
function parse({ text }: Found): LockInfo {
  let stored: unknown;
  try {
    stored = JSON.parse(text);
  } catch {
    return {};
  }
  const entries = FIELDS.map((field) => [field, textOf(stored, field)?.slice(0, MAX_FIELD_LENGTH)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export async function isOurs(place: LockPlace, id: string): Promise<boolean> {
  const found = await place.read();
  return found !== undefined && parse(found).ID === id;
}

export async function take(place: LockPlace, info: Required<LockInfo>): Promise<void> {
  let holder: LockInfo | undefined;
  for (let round = 0; round < MAX_ROUNDS && !holder; round++) {
    if (await place.create(JSON.stringify(info))) return;
    const found = await place.read();
    holder = found && parse(found);
  }
  // A proxy may repeat a create whose answer was lost, and that one finds our own lock.
  if (holder?.ID === info.ID) return;
  const { Who = 'someone', Created = 'an unknown time', ID = 'unknown' } = holder ?? {};
  throw new ProviderError(
    'held',
    `The state ${info.Path} is locked by ${Who} since ${Created} (lock ${ID}).`,
    { holder: holder ?? {} },
  );
}

/** Resolves once there is no lock with this id. Any other is left alone. */
export async function giveBack(place: LockPlace, id: string): Promise<void> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const found = await place.read();
    if (!found || parse(found).ID !== id || (await place.remove(found))) return;
  }
  throw new ProviderError('unavailable', 'The lock keeps changing while it is released.');
}
