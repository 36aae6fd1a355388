import type { Lease } from '../api/leases.ts';
import type { Summary } from '../api/operator.ts';
import type { Board } from './api.ts';
import { type Child, element } from './dom.ts';
import { actionButton, runItem } from './run-view.ts';
import { holderOf, pairs, span } from './words.ts';

function totals({ runs, leases }: Summary): HTMLElement {
  const total = (name: string, count = 0, alarms = false): HTMLElement =>
    element(
      'div',
      { class: alarms && count > 0 ? 'alarm' : '' },
      element('dt', {}, name),
      element('dd', {}, count.toLocaleString('en')),
    );
  return element(
    'dl',
    { class: 'totals' },
    total('Live runs', runs.active),
    total('Active leases', leases.active),
    total('Being opened', leases.opening),
    total('Being revoked', leases.revoking),
    total('Stuck', leases.stuck, true),
  );
}

function stuckItem(lease: Lease, now: number): HTMLElement {
  const subject = `${lease.role} of ${holderOf(lease)}`;
  const notes = [
    `closed ${span(now - Date.parse(lease.closed_at ?? lease.created_at))} ago`,
    pairs(lease.public_fields),
  ];
  return element(
    'li',
    { key: lease.id, class: 'stuck row' },
    element(
      'div',
      {},
      element('p', {}, element('bdi', { class: 'name' }, subject), ' ', notes.filter(Boolean).join(' · ')),
      element('p', { class: 'cause' }, lease.last_error),
      element('code', {}, lease.id),
    ),
    actionButton('retry', 'Retry', lease.id, subject),
  );
}

function section(
  title: string,
  items: readonly HTMLElement[],
  total: number,
  command: string,
  intro: Child,
): HTMLElement {
  const isCut = items.length > 0 && total > items.length;
  return element(
    'section',
    { key: title, 'aria-label': title },
    element('h2', {}, title),
    element('p', { class: 'quiet' }, intro),
    element('ul', {}, items),
    isCut &&
      element(
        'p',
        { key: 'more', class: 'quiet' },
        `The newest ${items.length} of ${total}. For all: `,
        element('code', {}, command),
      ),
  );
}

export function boardView({ summary, stuck, runs, receipts }: Board): HTMLElement[] {
  const now = Date.parse(summary.now);
  const stuckSection = section(
    'Stuck leases',
    stuck.map((lease) => stuckItem(lease, now)),
    summary.leases.stuck ?? 0,
    'sublet leases list --state stuck',
    'These credentials should be dead, and may still work. The broker keeps trying.',
  );
  const runSection = section(
    'Live runs',
    runs.map((run) => runItem(run, receipts.get(run.id), now)),
    summary.runs.active ?? 0,
    'sublet runs list --state active',
    runs.length === 0 && 'No run is live. One appears here as soon as a job begins it.',
  );
  return [totals(summary), ...(stuck.length > 0 ? [stuckSection] : []), runSection];
}
