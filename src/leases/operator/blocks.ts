import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { BrokerError } from '../ports/errors.ts';
import { type Block, isInForce } from '../model/block.ts';
import { FORMAT } from '../model/record.ts';
import type { Caller, CallerPattern } from '../model/run.ts';
import type { Order } from '../ports/observer.ts';
import { hasRoom } from '../records/records.ts';
import { FALLBACK_DELAY_MS } from '../model/timing.ts';
import { endRuns } from './end-runs.ts';

const MAX_BLOCKS = 1_000;

export interface BlockRequest {
  /** 32 hex digits that stand for the callers, so that to block them again replaces the block. */
  readonly key: string;
  readonly callers: CallerPattern;
  readonly forMs: number | undefined;
}

export async function listBlocks(context: Context, index: string = INDEX.blocks): Promise<Block[]> {
  const { records } = await context.records.loadIndex('block', index);
  const now = context.clock.now();
  return records
    .filter((block) => isInForce(block, now))
    .toSorted((left, right) => right.createdAt - left.createdAt);
}

/** The reason is not told: it may be about the caller. */
export async function refusalByBlock(context: Context, caller: Caller): Promise<BrokerError | undefined> {
  const blocks = await listBlocks(context, INDEX.blocksOfIdentity(caller.identity));
  const block = blocks.find(({ callers }) => context.policy.matches(callers, caller));
  if (!block) return undefined;
  const span =
    block.until === null ? 'until the block is lifted' : `until ${new Date(block.until).toISOString()}`;
  return new BrokerError('caller_blocked', `An operator has blocked this caller ${span} (${block.id}).`);
}

export async function saveBlock(
  context: Context,
  { key, callers, forMs }: BlockRequest,
  order: Order & { readonly reason: string },
): Promise<Block> {
  const id = `block_${key}`;
  const before = (await context.records.load('block', id)) ?? null;
  const now = context.clock.now();
  const block: Block = {
    format: FORMAT,
    kind: 'block',
    id,
    version: 0,
    state: 'ending',
    callers,
    by: order.by,
    reason: order.reason,
    until: forMs === undefined ? null : now + forMs,
    createdAt: now,
    dueAt: now + FALLBACK_DELAY_MS,
  };
  const conditions = { full: before ? undefined : hasRoom(INDEX.blocks, MAX_BLOCKS) };
  const saved = await context.records.save(before, block, { conditions });
  if (saved === 'full')
    throw new BrokerError('quota_exceeded', `There are ${MAX_BLOCKS} blocks. Lift one first.`);
  if (saved === 'conflict')
    throw new BrokerError('overloaded', 'The block has just been changed. Try again.');
  context.observe({ type: 'operator', request: order, action: 'block', block: saved });
  return saved;
}

/** Ends the runs of the blocked callers, and reports each page's count. A run that begins meanwhile is refused. */
export function enforceBlock(
  context: Context,
  block: Block,
  onEnded?: (runs: number) => void,
): Promise<Block> {
  return context.tasks.share(`${block.id}.${block.version}`, async () => {
    let cursor: string | undefined;
    do {
      const page = await endRuns(context, block.callers, cursor, { by: block.by, reason: block.reason });
      onEnded?.(page.items.length);
      cursor = page.nextCursor ?? undefined;
      // Once it is lifted or replaced, it ends no more.
    } while (
      cursor !== undefined &&
      (await context.records.load('block', block.id))?.version === block.version
    );
    const saved = await context.records.save(block, { ...block, state: 'standing', dueAt: block.until });
    return saved === 'conflict' ? block : saved;
  });
}

export async function liftBlock(context: Context, id: string, order: Order): Promise<Block> {
  const block = await context.records.load('block', id);
  if (!block) throw new BrokerError('not_found', 'No block has that id. It may have run out or been lifted.');
  if (!(await context.records.remove([block])))
    throw new BrokerError('overloaded', 'The block has just been changed. Try again.');
  context.observe({ type: 'operator', request: order, action: 'unblock', block });
  return block;
}

/** Finishes what the operator's request may not have, and later forgets the block. */
export async function stepBlock(context: Context, block: Block): Promise<void> {
  if (block.state === 'ending') await enforceBlock(context, block);
  else await context.records.remove([block]);
}
