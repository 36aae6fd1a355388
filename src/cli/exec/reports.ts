import type { Lease, Receipt, RunListeners } from '../../client/index.ts';
import { say } from '../output.ts';

export const REPORTING_LISTENERS = {
  onLost: ({ role, reason }) => say(`The lease of ${role} is lost (${reason}).`),
  onExpiring: ({ role, max_expires_at }) =>
    say(`The lease of ${role} cannot be renewed past ${max_expires_at}.`),
  onEnded: (reason) => say(`The run has ended (${reason}).`),
  onOutage: (error) =>
    say(error ? `Heartbeats are failing, and go on. ${error.message}` : 'Heartbeats work again.'),
} satisfies RunListeners;

/** A heading and an item for the summary. Undefined for a lease that nobody received. */
function fateOf({ state, role, expires_at, last_error, opened_at }: Lease): [string, string] | undefined {
  if (opened_at === null) return undefined;
  if (state === 'revoked') return ['Revoked', role];
  if (state === 'released')
    return ['Cannot be revoked', `${role} (${expires_at ? `expires at ${expires_at}` : 'does not expire'})`];
  const item = last_error ? `${role} (${last_error})` : role;
  return [
    state === 'abandoned' ? 'Abandoned by an operator' : 'Not revoked yet, and the broker keeps trying',
    item,
  ];
}

/** One line on what was revoked, and what may outlive the run. Empty if nothing was leased. */
export function summaryOf({ leases }: Receipt): string {
  const groups = new Map<string, Map<string, number>>();
  for (const [heading, item] of leases.map(fateOf).filter((fate) => fate !== undefined)) {
    const items = groups.get(heading) ?? new Map<string, number>();
    groups.set(heading, items.set(item, (items.get(item) ?? 0) + 1));
  }
  const list = (items: Map<string, number>): string =>
    [...items].map(([item, count]) => (count > 1 ? `${item} x${count}` : item)).join(', ');
  return [...groups].map(([heading, items]) => `${heading}: ${list(items)}.`).join(' ');
}
