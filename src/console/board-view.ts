// Renders the page's content: the totals, the stuck leases and the live runs.
import type { Lease } from '../api/leases.ts';
import type { Summary } from '../api/operator.ts';
import type { Board } from './api.ts';
import { type Child, element } from './dom.ts';
import { callerName, formatDuration, formatPairs } from './format.ts';
import { actionButton, runItem } from './run-view.ts';

function totalsView({ runs, leases }: Summary): HTMLElement {
  const total = (name: string, count = 0, isAlarming = false): HTMLElement =>
    element(
      'div',
      { class: isAlarming && count > 0 ? 'alarm' : '' },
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

function stuckLeaseItem(lease: Lease, now: number): HTMLElement {
  const subject = `${lease.role} of ${callerName(lease)}`;
  const notes = [
    `closed ${formatDuration(now - Date.parse(lease.closed_at ?? lease.created_at))} ago`,
    formatPairs(lease.public_fields),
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

/**
 * A titled list. If only part of `total` is shown, the section names the `sublet` command that lists the
 * rest.
 */
function listSection(
  title: string,
  items: readonly HTMLElement[],
  total: number,
  command: string,
  intro: Child,
): HTMLElement {
  const isTruncated = items.length > 0 && total > items.length;
  return element(
    'section',
    { key: title, 'aria-label': title },
    element('h2', {}, title),
    element('p', { class: 'quiet' }, intro),
    element('ul', {}, items),
    isTruncated &&
      element(
        'p',
        { key: 'more', class: 'quiet' },
        `The newest ${items.length} of ${total}. To list all of them: `,
        element('code', {}, command),
      ),
  );
}

export function boardView({ summary, stuck, runs, receipts }: Board): HTMLElement[] {
  const now = Date.parse(summary.now);
  const stuckSection = listSection(
    'Stuck leases',
    stuck.map((lease) => stuckLeaseItem(lease, now)),
    summary.leases.stuck ?? 0,
    'sublet leases list --state stuck',
    'These credentials are not revoked yet, and may still work. The broker keeps trying.',
  );
  const runSection = listSection(
    'Live runs',
    runs.map((run) => runItem(run, receipts.get(run.id), now)),
    summary.runs.active ?? 0,
    'sublet runs list --state active',
    runs.length === 0 && 'No run is live. A run appears here as soon as it begins.',
  );
  return [totalsView(summary), ...(stuck.length > 0 ? [stuckSection] : []), runSection];
}
