import type { Context } from './replica/context.ts';
import { BrokerError } from './ports/errors.ts';
import type { Lease } from './model/lease.ts';
import type { Caller, Run } from './model/run.ts';
import type { RunAccess } from './runs/access.ts';

export interface Operator {
  readonly operator: Caller;
  /** For the audit. */
  readonly reason?: string | undefined;
}

/** A run, which reaches only itself and its own leases, or an operator, who reaches all. */
export type Actor = RunAccess | Operator;

export function notFound(kind: 'run' | 'lease'): BrokerError {
  return new BrokerError(
    'not_found',
    `This token reaches no ${kind} with that id. Check the id and the token.`,
  );
}

export async function reachRun(context: Context, actor: Actor, id: string): Promise<Run> {
  if ('run' in actor) {
    if (id === 'self' || id === actor.run.id) return actor.run;
    throw notFound('run');
  }
  const run = await context.records.load('run', id);
  if (!run) throw notFound('run');
  return run;
}

export async function reachLease(context: Context, actor: Actor, id: string): Promise<Lease> {
  const lease = await context.records.load('lease', id);
  if (!lease || ('run' in actor && lease.runId !== actor.run.id)) throw notFound('lease');
  return lease;
}
