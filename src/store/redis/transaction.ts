import type { Change, Condition, Transaction } from '../../leases/ports/store.ts';
import { indexDiffOf } from '../index-diff.ts';
import { type Keys, ticketOf } from './keys.ts';

type Check = [key: string, field: string, equals: string] | [key: string, sizeBelow: number];
type Command = (string | number)[];

/** The bodies follow the JSON among the script's arguments, which count from 1. */
const FIRST_BODY = 2;

function checkOf(keys: Keys, condition: Condition): Check {
  switch (condition.kind) {
    case 'state':
      return [keys.record(condition.id), 'state', condition.state];
    case 'seenAt':
      return [keys.record(condition.id), 'seen', String(condition.seenAt)];
    case 'absent':
      return [keys.record(condition.id), 'version', ''];
    case 'room':
      return [keys.index(condition.index), condition.max];
  }
}

function addCommands(commands: Command[], keys: Keys, change: Change, bodyAt: number): void {
  const { id, before, after } = change;
  const { leave, join, counts } = indexDiffOf(change);
  // The record comes first: a Redis that is out of memory refuses a script's first write or none.
  commands.push(
    after
      ? ['HSET', keys.record(id), 'version', String(after.version), 'state', after.state, 'body', bodyAt]
      : ['DEL', keys.record(id)],
  );
  for (const index of leave) commands.push(['ZREM', keys.index(index), id]);
  for (const index of join) commands.push(['ZADD', keys.index(index), '0', id]);
  for (const [counter, delta] of counts) commands.push(['HINCRBY', keys.counters, counter, String(delta)]);
  if (before?.timeIndex) commands.push(['ZREM', keys.line(before.timeIndex.name), id]);
  if (after?.timeIndex)
    commands.push(['ZADD', keys.line(after.timeIndex.name), String(after.timeIndex.since), id]);
  if (before?.due) commands.push(['ZREM', keys.due(before.due.lane), ticketOf(before)]);
  if (after?.due) {
    commands.push(['ZADD', keys.due(after.due.lane), String(after.due.at), ticketOf(after)]);
    if (after.due.lane !== before?.due?.lane) commands.push(['SADD', keys.lanes, after.due.lane]);
  }
}

/** The arguments of the commit script. Its checks are the changes' versions, then the conditions. */
export function encodeTransaction(keys: Keys, { changes, conditions, heartbeat }: Transaction): string[] {
  const checks: Check[] = [];
  const commands: Command[] = [];
  const bodies: string[] = [];
  for (const change of changes) {
    checks.push([keys.record(change.id), 'version', String(change.before?.version ?? '')]);
    addCommands(commands, keys, change, FIRST_BODY + bodies.length);
    if (change.after) bodies.push(change.after.body);
  }
  for (const condition of conditions) checks.push(checkOf(keys, condition));
  const noted = heartbeat ? [keys.record(heartbeat.id), String(heartbeat.at)] : false;
  return [JSON.stringify([checks, commands, noted]), ...bodies];
}
