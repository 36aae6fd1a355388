// The rules for tokens, which work only because the store says so.
import type { Replica } from '../cluster.ts';
import type { Held } from './holders.ts';
import type { Judge } from './judge.ts';

export class Tokens {
  /** Every lease that has ever been saved as `revoked`, which is when receipts and the audit report that. */
  private readonly revokedIds = new Set<string>();

  constructor(private readonly judge: Judge) {}

  onRevoked(leaseId: string) {
    this.revokedIds.add(leaseId);
  }

  /** Returns the check for the replica's answer. */
  beforeIntrospection(held: Held, replica: Replica) {
    const { judge } = this;
    const { epochs, deliveries, holders, now: sentAt } = judge;
    const { run, leaseId } = held;
    const wasRevoked = this.revokedIds.has(leaseId);
    const hadEnded = deliveries.hasDurablyEnded(leaseId) || deliveries.hasDurablyEnded(run.id);
    const wasAware = epochs.isAware(replica);
    return (isActive: boolean) => {
      if (!isActive) {
        if (holders.mustWork(held) && epochs.lastSevereLossAt < sentAt)
          judge.fail(`the token of ${leaseId} died under a live run`);
        if (wasRevoked && judge.records.isActive(leaseId)) judge.note(`${leaseId} stayed revoked`);
        return;
      }
      if (sentAt >= run.deadline) judge.fail(`the token of ${leaseId} was active after its run's deadline`);
      // An introspection writes nothing, so a replica believes the store until that replica's own next epoch check.
      if (!wasAware || epochs.lastSevereLossAt >= sentAt) return;
      if (wasRevoked) judge.fail(`the token of ${leaseId} was revoked, and is active again`);
      else if (hadEnded) judge.fail(`the token of ${leaseId} was active after a durable end`);
    };
  }
}
