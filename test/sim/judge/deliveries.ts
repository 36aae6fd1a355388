// The rules for handing out a secret. Each is about how things stood when the client sent the request.
import type { Judge } from './judge.ts';

export class Deliveries {
  private readonly replicatedIds = new Set<string>();
  private readonly durablyEndedIds = new Set<string>();
  private readonly credentialsByKey = new Map<string, string>();

  constructor(private readonly judge: Judge) {}

  onReplicated(id: string) {
    this.replicatedIds.add(id);
  }

  onDurableEnd(id: string) {
    this.durablyEndedIds.add(id);
  }

  /** Whether the end of the run, or the close of the lease, was answered as durable. */
  hasDurablyEnded(id: string) {
    return this.durablyEndedIds.has(id);
  }

  /** Returns the check for the open's result. */
  beforeOpen(run, idempotencyKey: string | undefined) {
    const { judge } = this;
    const { records, epochs, now: sentAt } = judge;
    const wasActive = records.isActive(run.id);
    const hadDurablyEnded = this.hasDurablyEnded(run.id);
    const wasOfEarlierEpoch = epochs.present !== run.epoch;
    return ({ id }, credential: string) => {
      const record = records.get(id);
      const isRecorded = record?.grant?.handle.id === credential && record.openedAt !== null;
      if (!isRecorded && epochs.lastSevereLossAt < sentAt) judge.fail(`${id} was delivered without a record`);
      if (!this.replicatedIds.has(id)) judge.fail(`${id} was delivered before its record was replicated`);
      if (!wasActive && epochs.lastLossAt < sentAt) judge.fail(`${id} was delivered after its run ended`);
      if (sentAt >= run.deadline) judge.fail(`${id} was delivered after its run's deadline`);
      if (wasOfEarlierEpoch && epochs.lastSevereLossAt < sentAt)
        judge.fail(`${id} was delivered to a run of an earlier epoch`);

      // Until a new epoch starts, nothing tells a replica that the store has forgotten an end or a key.
      if (epochs.wasUnnoticedSince(sentAt)) return;
      if (hadDurablyEnded) judge.fail(`${id} was delivered after a durable end`);
      if (idempotencyKey === undefined) return;
      const key = `${run.id} ${idempotencyKey}`;
      if ((this.credentialsByKey.get(key) ?? credential) !== credential)
        judge.fail(`${key} got two credentials for one key`);
      this.credentialsByKey.set(key, credential);
    };
  }
}
