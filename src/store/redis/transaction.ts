import type { Change, Condition, Transaction } from '../../leases/ports/store.ts';
import { refilingOf } from '../filing.ts';
import { type Keys, ticketOf } from './keys.ts';

type Check = { key: string; field: string; equals: string } | { key: string; below: number };

function checkOf(keys: Keys, condition: Condition): Check {
  switch (condition.kind) {
    case 'state':
      return { key: keys.record(condition.id), field: 'state', equals: condition.state };
    case 'seenAt':
      return { key: keys.record(condition.id), field: 'seen', equals: String(condition.seenAt) };
    case 'absent':
      return { key: keys.record(condition.id), field: 'version', equals: '' };
    case 'room':
      return { key: keys.index(condition.index), below: condition.max };
  }
}

function commandsOf(keys: Keys, change: Change): string[][] {
  const { id, before, after } = change;
  const { leave, join, counts } = refilingOf(change);
  // The record comes first: a Redis that is out of memory refuses a script's first write or none.
  const commands = [
    after
      ? ['HSET', keys.record(id), 'version', String(after.version), 'state', after.state, 'body', after.body]
      : ['DEL', keys.record(id)],
    ...leave.map((index) => ['ZREM', keys.index(index), id]),
    ...join.map((index) => ['ZADD', keys.index(index), '0', id]),
    ...counts.map(([counter, delta]) => ['HINCRBY', keys.counters, counter, String(delta)]),
  ];
  if (before?.due) commands.push(['ZREM', keys.due(before.due.lane), ticketOf(before)]);
  if (after?.due) {
    commands.push(['ZADD', keys.due(after.due.lane), String(after.due.at), ticketOf(after)]);
    if (after.due.lane !== before?.due?.lane) commands.push(['SADD', keys.lanes, after.due.lane]);
  }
  return commands;
}

/** The argument of the commit script. Its checks are the changes' versions, then the conditions. */
export function encodeTransaction(keys: Keys, { changes, conditions, sighting }: Transaction): string {
  const versions = changes.map(({ id, before }): Check => ({
    key: keys.record(id),
    field: 'version',
    equals: String(before?.version ?? ''),
  }));
  return JSON.stringify({
    checks: [...versions, ...conditions.map((condition) => checkOf(keys, condition))],
    commands: changes.flatMap((change) => commandsOf(keys, change)),
    sighting: sighting && { key: keys.record(sighting.id), at: String(sighting.at) },
  });
}
