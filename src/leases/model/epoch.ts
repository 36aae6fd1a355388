import { idForKey } from './ids.ts';
import type { BaseRecord } from './record.ts';
import type { Run } from './run.ts';

/** How a loss of the store's data was noticed. */
export const STORE_LOSSES = [
  /** The store was found empty. */
  'emptied',
  /** A write is gone for which a caller got a final answer. */
  'rewound',
  /** An operator has said that the store was restored from a backup. */
  'restored',
] as const;
export type StoreLoss = (typeof STORE_LOSSES)[number];

/** The store has one epoch record, which each new epoch replaces. */
export const EPOCH_RECORD_ID = idForKey('epoch', '0'.repeat(32));

/**
 * A stretch of the store's history in which no confirmed write was lost. The end of a run, or a block, may be missing
 * from an earlier epoch. So a run of an earlier epoch keeps the credentials that it has, but opens no more.
 */
export interface Epoch extends BaseRecord {
  readonly kind: 'epoch';
  /** The epoch's random name. The name is stored as the state, so that a write's condition can check the name. */
  readonly state: string;
  /** The loss that ended the previous epoch. Null if the replica that started this epoch knew of no earlier one. */
  readonly loss: StoreLoss | null;
}

/** Whether the run began in this epoch. A run that release 0.2.0 began names no epoch, and is judged by its age. */
export function isOfEpoch(run: Run, epoch: Epoch): boolean {
  if (run.epoch !== undefined) return run.epoch === epoch.state;
  return epoch.loss === null || run.createdAt >= epoch.createdAt;
}

/** The time that a client needs to notice a loss and resume its run: two of its heartbeats. */
const RESUME_WINDOW_MS = 20_000;

/** Until when a record that was created at the given time may still be resumed in the ordinary course of things. */
export function resumesExpectedUntil(epoch: Epoch, createdAt: number): number {
  return createdAt < epoch.createdAt ? epoch.createdAt + RESUME_WINDOW_MS : 0;
}
