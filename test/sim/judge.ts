// Watches every write to the store, and the database's users. It trusts nothing that the lifecycle computes.
import type { Change, Store } from '../../src/leases/ports/store.ts';
import type { SimVault } from './vault.ts';

export const MAX_PER_RUN = 3;
export const MAX_PER_ROLE = 6;

const FINAL = ['revoked', 'released', 'failed', 'abandoned', 'ended'];

export class Judge {
  readonly violations: string[] = [];
  readonly records = new Map<string, any>();
  /** Every change of state in order, which two runs of a seed must share. */
  readonly history: string[] = [];

  constructor(private readonly vault: SimVault) {}

  fail(violation: string) {
    this.violations.push(violation);
  }

  onChange({ id, after }: Change) {
    const [before, record] = [this.records.get(id), after && JSON.parse(after.body)];
    if (record) this.records.set(id, record);
    else this.records.delete(id);
    if (before?.state === record?.state) return;
    this.history.push(`${id} ${record?.state ?? 'removed'} ${record?.reason ?? record?.endReason ?? ''}`);

    if (record && FINAL.includes(before?.state)) this.fail(`${id} left the final state ${before.state}`);
    if (!record && before.kind === 'lease' && !FINAL.includes(before.state))
      this.fail(`${id} was removed while ${before.state}`);
    if (record?.state === 'revoked' && this.vault.users.has(record.grant.handle.id))
      this.fail(`${id} was called revoked early`);
    if (record?.state === 'ended' && this.liveLeases().some(({ runId }) => runId === id))
      this.fail(`${id} ended with a live lease`);
    if (record?.state !== 'opening') return;
    const live = this.liveLeases();
    if (live.length > MAX_PER_ROLE || live.filter(({ runId }) => runId === record.runId).length > MAX_PER_RUN)
      this.fail(`${id} broke a quota`);
  }

  onDelivery({ lease, secret }) {
    const record = this.records.get(lease.id);
    if (record?.grant?.handle.id !== secret.data.id || record.openedAt === null)
      this.fail(`${lease.id} was delivered without a record`);
  }

  async checkCounters(store: Store) {
    const counted = new Map<string, number>();
    for (const { kind, state } of this.records.values()) {
      const name = { run: `runs/${state}`, lease: `leases/${state}/db` }[kind as string];
      if (name) counted.set(name, (counted.get(name) ?? 0) + 1);
    }
    const stored = await store.counters();
    if (stored.size !== counted.size || [...counted].some(([name, count]) => stored.get(name) !== count))
      this.fail('the counters disagree with the records');
  }

  checkNothingIsLeft() {
    for (const id of [...this.vault.users.keys(), ...this.vault.guards.keys()])
      this.fail(`${id} outlived its run`);
    for (const { id, state } of this.records.values()) this.fail(`${id} is still ${state}`);
  }

  private liveLeases() {
    return [...this.records.values()].filter(
      ({ kind, state, reason }) => kind === 'lease' && !FINAL.includes(state) && reason !== 'late_mint',
    );
  }
}
