import type { Block, Lease, Receipt, Run } from '../../client/operator.ts';
import { printJson, printLines, tableOf } from '../output.ts';

export function print<Value>(
  value: Value,
  linesOf: (value: Value) => string[],
  { json }: { json?: boolean },
): void {
  if (json) printJson(value);
  else printLines(linesOf(value));
}

function time(text: string | null): string {
  return text?.replace(/\.\d+Z$/, 'Z') ?? '-';
}

function pairs(values: Readonly<Record<string, unknown>>): string {
  const text = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  return (
    Object.entries(values)
      .map(([name, value]) => `${name}=${text(value)}`)
      .join(' ') || '-'
  );
}

function stateOf(state: string, reason: string | null): string {
  return reason === null ? state : `${state} (${reason})`;
}

function leaseState({ state, reason, lost }: Lease): string {
  return stateOf(state, lost ? `lost: ${reason}` : reason);
}

function fieldsOf(fields: Readonly<Record<string, string | null>>): string[] {
  return tableOf(
    Object.entries(fields).flatMap(([name, value]) =>
      value === null || value === '-' ? [] : [[`${name}:`, value]],
    ),
  );
}

export function runTable(runs: readonly Run[]): string[] {
  if (runs.length === 0) return ['No run matches.'];
  const rows = runs.map((run) => [
    run.id,
    stateOf(run.state, run.end_reason),
    time(run.created_at),
    run.identity,
    run.name ?? '-',
    pairs(run.labels),
  ]);
  return tableOf([['RUN', 'STATE', 'BEGAN', 'IDENTITY', 'JOB', 'LABELS'], ...rows]);
}

export function leaseTable(leases: readonly Lease[]): string[] {
  if (leases.length === 0) return ['No lease matches.'];
  const rows = leases.map((lease) => [
    lease.id,
    lease.role,
    leaseState(lease),
    time(lease.expires_at),
    [lease.identity ?? '-', lease.name ?? []].flat().join(': '),
    lease.last_error ?? pairs(lease.public_fields),
  ]);
  return tableOf([['LEASE', 'ROLE', 'STATE', 'EXPIRES', 'HOLDER', 'DETAIL'], ...rows]);
}

export function leaseLines(lease: Lease & { url?: string | null }): string[] {
  const traits = (['renewable', 'revocable', 'guarded'] as const).map((trait) =>
    lease[trait] ? trait : `not ${trait}`,
  );
  return fieldsOf({
    Lease: lease.id,
    State: leaseState(lease),
    'Last error': lease.last_error,
    Abandoned: lease.abandoned_by && `by ${lease.abandoned_by}: ${lease.abandon_reason}`,
    Role: `${lease.role} (${traits.join(', ')})`,
    Provider: [lease.provider, lease.provider_id ?? []].flat().join(': '),
    Fields: pairs(lease.public_fields),
    Run: lease.run_id,
    Identity: lease.identity,
    Job: lease.name,
    URL: lease.url ?? null,
    Opened: time(lease.opened_at),
    Expires: time(lease.expires_at),
    Closed: time(lease.closed_at),
    'Held until': time(lease.held_until),
  });
}

export function receiptLines(run: Receipt): string[] {
  const fields = fieldsOf({
    Run: run.id,
    State: stateOf(run.state, run.end_reason),
    Identity: run.identity,
    Job: run.name,
    URL: run.url,
    Labels: pairs(run.labels),
    Claims: pairs(run.claims),
    Began: time(run.created_at),
    'Last heard': time(run.last_heartbeat_at),
    ...(run.state === 'active' ? { Deadline: time(run.deadline) } : { Ended: time(run.ending_at) }),
  });
  return [...fields, '', ...(run.leases.length > 0 ? leaseTable(run.leases) : ['It has no leases.'])];
}

export function blockTable(blocks: readonly Block[]): string[] {
  if (blocks.length === 0) return ['Nobody is blocked.'];
  const rows = blocks.map((block) => [
    block.id,
    block.identity,
    pairs(block.claims),
    block.until ? time(block.until) : 'lifted',
    block.blocked_by,
    block.reason,
  ]);
  return tableOf([['BLOCK', 'IDENTITY', 'CLAIMS', 'UNTIL', 'BY', 'REASON'], ...rows]);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
