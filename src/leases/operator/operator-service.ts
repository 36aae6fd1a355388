import { type Context, waitBriefly } from '../replica/context.ts';
import { BrokerError } from '../ports/errors.ts';
import type { Block } from '../model/block.ts';
import { isBeingRevoked, type Lease, moveTo } from '../model/lease.ts';
import type { DenialRecord } from '../model/notes.ts';
import { callerNameOf, type Run } from '../model/run.ts';
import type { Order } from '../ports/observer.ts';
import { notFound, type Operator, reachLease } from '../reach.ts';
import { settleRunOf } from '../runs/end-run.ts';
import { leaseStatus, type LeaseStatus } from '../records/status.ts';
import { attemptRevocation, removalDueAt } from '../upkeep/revocation.ts';
import { type BlockRequest, enforceBlock, liftBlock, listBlocks, saveBlock } from './blocks.ts';
import { type Stats, collectStats } from './stats.ts';
import { endRuns, runsToEnd } from './end-runs.ts';
import * as queries from './queries.ts';

type Reasoned = Operator & { readonly reason: string };

export function orderOf({ operator, reason }: Operator): Order {
  return { by: callerNameOf(operator), reason: reason ?? null };
}

function notStuck(lease: Lease, action: string): BrokerError {
  return new BrokerError(
    'lease_not_stuck',
    `The lease is ${lease.state}. Only a stuck lease can be ${action}.`,
  );
}

/** What only operators can do. */
export class OperatorService {
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  stats(): Promise<Stats> {
    return collectStats(this.#context);
  }

  listRuns(query: queries.RunQuery): Promise<queries.Page<Run>> {
    return queries.listRuns(this.#context, query);
  }

  listLeases(query: queries.LeaseQuery): Promise<queries.Page<LeaseStatus>> {
    return queries.listLeases(this.#context, query);
  }

  async denial(requestId: string): Promise<DenialRecord> {
    const record = await this.#context.records.load('denial', `denial_${requestId}`);
    if (record) return record;
    throw new BrokerError(
      'not_found',
      "No denial with that request id is kept. Look for the id in the broker's log.",
    );
  }

  endRuns(
    actor: Operator,
    filter: queries.RunFilter,
    { cursor, dryRun }: { cursor?: string | undefined; dryRun: boolean },
  ): Promise<queries.Page<Run>> {
    if (dryRun) return runsToEnd(this.#context, filter, cursor);
    return this.#context.tasks.track(endRuns(this.#context, filter, cursor, orderOf(actor)));
  }

  /** Tries a revocation now, without waiting out its backoff. */
  async retryLease(actor: Reasoned, leaseId: string): Promise<LeaseStatus> {
    const context = this.#context;
    let lease = await reachLease(context, actor, leaseId);
    if (lease.state === 'revoked') return leaseStatus(context, lease);
    if (!isBeingRevoked(lease)) throw notStuck(lease, 'retried');
    context.observe({ type: 'operator', request: orderOf(actor), action: 'retry_lease', lease });
    const retry = async (): Promise<void> => {
      lease = await attemptRevocation(context, lease);
      await settleRunOf(context, lease, 'queued');
    };
    await waitBriefly(context, retry());
    return leaseStatus(context, lease);
  }

  async abandonLease(actor: Reasoned, leaseId: string): Promise<LeaseStatus> {
    const context = this.#context;
    const found = await reachLease(context, actor, leaseId);
    const abandonment = { by: actor.operator.identity, reason: actor.reason };
    const lease = await context.records.update(found, (latest) => {
      const now = context.clock.now();
      const dueAt = removalDueAt(context, latest, now);
      return latest.state === 'stuck' ? moveTo(latest, 'abandoned', now, { abandonment, dueAt }) : null;
    });
    if (!lease) throw notFound('lease');
    if (lease.state !== 'abandoned') throw notStuck(lease, 'abandoned');
    if (found.state !== 'abandoned')
      context.observe({ type: 'operator', request: orderOf(actor), action: 'abandon_lease', lease });
    await settleRunOf(context, lease, 'queued');
    return leaseStatus(context, lease);
  }

  listBlocks(): Promise<Block[]> {
    return listBlocks(this.#context);
  }

  /** If the block is still `ending`, more runs than `endedRuns` may yet be ended. */
  async block(actor: Reasoned, request: BlockRequest): Promise<{ block: Block; endedRuns: number }> {
    const context = this.#context;
    const block = await saveBlock(context, request, { ...orderOf(actor), reason: actor.reason });
    let endedRuns = 0;
    const enforced = await waitBriefly(
      context,
      enforceBlock(context, block, (runs) => (endedRuns += runs)),
    );
    // Only now, so that a store that cannot promise to keep the block delays no run's end.
    const { state } = enforced ?? block;
    const isKept =
      (await context.store.awaitReplication(block.id, state)) ||
      (await context.store.awaitReplication(block.id, 'standing'));
    if (!isKept)
      throw new BrokerError('store_unavailable', 'The block was lost or changed meanwhile. Try again.');
    return { block: enforced ?? block, endedRuns };
  }

  liftBlock(actor: Operator, id: string): Promise<Block> {
    return liftBlock(this.#context, id, orderOf(actor));
  }
}
