import type { Lease } from '../api/leases.ts';
import type { Receipt, Run } from '../api/runs.ts';
import { type Child, element } from './dom.ts';
import { holderOf, pairs, span, textOf } from './words.ts';

const MAX_LEASES = 200;

export function actionButton(action: string, text: string, id: string, subject: string): HTMLElement {
  const attributes = {
    'data-action': action,
    'data-id': id,
    'data-subject': subject,
    'aria-label': `${text}: ${subject}`,
  };
  return element('button', { key: `${action} ${id}`, type: 'button', ...attributes }, text);
}

function timeLeft({ state, expires_at, ended_at }: Lease, now: number): string {
  if (state !== 'active' && state !== 'released') return ended_at ? 'over' : 'unknown';
  return expires_at === null ? 'no expiry' : span(Date.parse(expires_at) - now);
}

/** From the run's beginning to its latest expiry, with the present kept clear of both ends. */
function scaleOf({ created_at, leases }: Receipt, now: number): (time: number) => string {
  const from = Date.parse(created_at);
  const expiries = leases.map(({ expires_at }) => Date.parse(expires_at ?? created_at));
  const age = Math.max(now - from, 1_000);
  const length = Math.min(Math.max(Math.max(...expiries) - from, age * 1.1), age * 5);
  return (time) => `${(Math.min(Math.max((time - from) / length, 0), 1) * 100).toFixed(1)}%`;
}

function track(lease: Lease, scale: (time: number) => string, now: number): HTMLElement {
  const bar = (kind: string, from: number, to: number): HTMLElement =>
    element('span', { key: kind, class: kind, style: `--from: ${scale(from)}; --to: ${scale(to)}` });
  const at = (time: string | null, otherwise: number): number =>
    time === null ? otherwise : Date.parse(time);
  const [closedAt, isActive] = [at(lease.closed_at ?? lease.ended_at, now), lease.state === 'active'];
  return element(
    'div',
    { class: 'track', 'aria-hidden': 'true' },
    bar(isActive ? 'held' : 'over', at(lease.created_at, now), closedAt),
    (isActive || lease.state === 'released') && bar('ahead', closedAt, at(lease.expires_at, Infinity)),
    lease.closed_at !== null && lease.ended_at === null && bar('overdue', closedAt, now),
    bar('now', now, now),
  );
}

function leaseRow(lease: Lease, scale: (time: number) => string, now: number): HTMLElement {
  const { id, role, state, reason, lost, last_error, public_fields } = lease;
  return element(
    'tr',
    { key: id },
    element(
      'td',
      { title: id },
      role,
      element('p', { class: 'quiet' }, Object.values(public_fields).join(' · ')),
    ),
    element(
      'td',
      {},
      state,
      reason && ` (${lost ? 'lost: ' : ''}${reason})`,
      element('p', { class: 'cause' }, last_error),
    ),
    element('td', {}, track(lease, scale, now)),
    element('td', {}, timeLeft(lease, now)),
    element(
      'td',
      {},
      state === 'active' && actionButton('revoke', 'Revoke', id, `${role} of ${holderOf(lease)}`),
    ),
  );
}

function leaseTable(receipt: Receipt, now: number): Child {
  const { leases } = receipt;
  if (leases.length === 0) return element('p', { class: 'quiet' }, 'It has no leases.');
  const scale = scaleOf(receipt, now);
  const liveFirst = leases.toSorted(
    (left, right) => Number(left.ended_at !== null) - Number(right.ended_at !== null),
  );
  const headings = ['Role', 'State', 'Timeline', 'Time left', ''].map((text) =>
    element('th', { class: text === 'Timeline' ? 'timeline' : '' }, text),
  );
  return [
    element(
      'table',
      {},
      element('thead', {}, element('tr', {}, headings)),
      element(
        'tbody',
        {},
        liveFirst.slice(0, MAX_LEASES).map((lease) => leaseRow(lease, scale, now)),
      ),
    ),
    leases.length > MAX_LEASES && element('p', { class: 'quiet' }, `And ${leases.length - MAX_LEASES} more.`),
  ];
}

function facts(entries: readonly (readonly [string, Child])[]): HTMLElement {
  const rows = entries.map(([name, value]) => value && [element('dt', {}, name), element('dd', {}, value)]);
  return element('dl', { class: 'facts' }, rows);
}

function detail(receipt: Receipt, now: number): HTMLElement {
  const { id, url, claims, last_heartbeat_at, deadline } = receipt;
  const link =
    url && /^https?:\/\//.test(url) && element('a', { href: url, rel: 'noreferrer', target: '_blank' }, url);
  const claimFacts = Object.entries(claims).map(([name, value]) => [name, textOf(value)] as const);
  return element(
    'div',
    { key: 'detail', class: 'detail' },
    leaseTable(receipt, now),
    facts([
      ['Run', element('code', {}, id)],
      ['Job', link],
      ['Last heard', `${span(now - Date.parse(last_heartbeat_at))} ago`],
      ['Deadline', `in ${span(Date.parse(deadline) - now)}`],
    ]),
    claimFacts.length > 0 && element('details', {}, element('summary', {}, 'Claims'), facts(claimFacts)),
  );
}

export function runItem(run: Run, receipt: Receipt | undefined, now: number): HTMLElement {
  const notes = [
    run.name && run.identity,
    `for ${span(now - Date.parse(run.created_at))}`,
    pairs(run.labels),
  ];
  const toggle = element(
    'button',
    {
      key: 'toggle',
      type: 'button',
      class: 'toggle',
      'data-toggle': run.id,
      'aria-expanded': `${receipt !== undefined}`,
    },
    element('bdi', { class: 'name' }, holderOf(run)),
    ' ',
    element('span', { class: 'quiet' }, notes.filter(Boolean).join(' · ')),
  );
  const end = actionButton('end', 'End run', run.id, `${holderOf(run)} (${run.id})`);
  return element(
    'li',
    { key: run.id, class: 'run' },
    element('div', { class: 'row' }, toggle, end),
    receipt && detail(receipt, now),
  );
}
