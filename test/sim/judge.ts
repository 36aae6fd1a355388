// Checks the broker's promises throughout a simulation. The judge sees every write to the store, what clients
// receive, and the database's real users. The judge uses no code of the lifecycle.
import type { Change, Store } from '../../src/leases/ports/store.ts';
import type { VirtualClock } from '../leases/virtual-clock.ts';
import type { SimVault } from './vault.ts';

export const MAX_LEASES_PER_RUN = 3;
export const MAX_LEASES_PER_ROLE = 6;

/** The time allowed for a revocation when nothing is down. A replica may die on the way, or a wake-up be lost. */
const REVOCATION_LIMIT_MS = 8_000;

const FINAL_STATES = ['revoked', 'released', 'failed', 'abandoned', 'ended'];

/** A delivered credential that its client has finished with. */
interface Unwanted {
  since: number;
  /** How long the broker may take to notice: the heartbeat timeout, if the client did not tell the broker. */
  noticeMs: number;
}

export class Judge {
  readonly violations: string[] = [];
  readonly records = new Map<string, any>();
  /** Every change of state, in order. Two simulations of one seed have the same history. */
  readonly history: string[] = [];
  private readonly lastHeartbeats = new Map<string, number>();
  private readonly replicatedIds = new Set<string>();
  private readonly usersByIdempotencyKey = new Map<string, string>();
  private readonly unwantedUsers = new Map<string, Unwanted>();
  private readonly revocationAttempts = new Map<string, number>();
  private lastOutageAt = 0;

  constructor(
    private readonly vault: SimVault,
    private readonly clock: VirtualClock,
  ) {}

  fail(violation: string) {
    this.violations.push(violation);
  }

  isRunActive(id: string) {
    return this.records.get(id)?.state === 'active';
  }

  onHeartbeat(runId: string, at: number) {
    this.lastHeartbeats.set(runId, Math.max(this.lastHeartbeats.get(runId) ?? 0, at));
  }

  onReplicated(id: string) {
    this.replicatedIds.add(id);
  }

  onOutage() {
    this.lastOutageAt = this.clock.now();
  }

  onRevocationAttempt(user: string) {
    this.revocationAttempts.set(user, (this.revocationAttempts.get(user) ?? 0) + 1);
  }

  onUnwanted(user: string, noticeMs: number) {
    if (!this.unwantedUsers.has(user)) this.unwantedUsers.set(user, { since: this.clock.now(), noticeMs });
  }

  onChange({ id, after }: Change) {
    if (id.startsWith('epoch')) return;
    const [before, record] = [this.records.get(id), after && JSON.parse(after.body)];
    if (record) this.records.set(id, record);
    else this.records.delete(id);
    if (before?.state === record?.state) return;
    this.history.push(`${id} ${record?.state ?? 'removed'} ${record?.reason ?? record?.endReason ?? ''}`);

    if (record && FINAL_STATES.includes(before?.state))
      this.fail(`${id} left the final state ${before.state}`);
    if (!record && before.kind === 'lease' && !FINAL_STATES.includes(before.state))
      this.fail(`${id} was removed while ${before.state}`);
    if (record?.kind === 'run') this.checkRun(record);
    if (record?.kind === 'lease') this.checkLease(record);
    if (record?.kind === 'guard') this.checkGuard(record);
  }

  /** `wasRunActive` is about the moment at which the client sent the request. */
  onDelivery({ lease, secret }, { idempotencyKey, wasRunActive }) {
    const user = secret.data.id;
    const record = this.records.get(lease.id);
    if (record?.grant?.handle.id !== user || record.openedAt === null)
      this.fail(`${lease.id} was delivered without a record`);
    if (!this.replicatedIds.has(lease.id))
      this.fail(`${lease.id} was delivered before its record was replicated`);
    if (!wasRunActive) this.fail(`${lease.id} was delivered after its run ended`);
    if (idempotencyKey === undefined) return;

    const key = `${lease.runId} ${idempotencyKey}`;
    if ((this.usersByIdempotencyKey.get(key) ?? user) !== user)
      this.fail(`${key} got two credentials for one key`);
    this.usersByIdempotencyKey.set(key, user);
  }

  /** The time counts from the end of the last outage, and each failed attempt doubles the allowed backoff. */
  checkRevokedInTime() {
    for (const [user, { since, noticeMs }] of this.unwantedUsers) {
      const backoffMs = 1_000 * 2 ** (this.revocationAttempts.get(user) ?? 0);
      const limit = Math.max(since, this.lastOutageAt) + noticeMs + REVOCATION_LIMIT_MS + backoffMs;
      const isLate = this.vault.users.has(user) && this.clock.now() > limit;
      if (isLate) this.fail(`${user} was not revoked in time`);
      if (isLate || !this.vault.users.has(user)) this.unwantedUsers.delete(user);
    }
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

  private checkRun({ id, state, endReason, heartbeatTimeoutMs }) {
    if (state === 'ended' && this.liveLeases().some(({ runId }) => runId === id))
      this.fail(`${id} ended with a live lease`);
    const silentMs = this.clock.now() - (this.lastHeartbeats.get(id) ?? 0);
    if (state === 'ending' && endReason === 'heartbeat_timeout' && silentMs < heartbeatTimeoutMs)
      this.fail(`${id} timed out despite a heartbeat`);
  }

  private checkLease({ id, state, runId, grant }) {
    if (state === 'revoked' && this.vault.users.has(grant.handle.id))
      this.fail(`${id} was called revoked early`);
    if (state === 'active' && !this.isRunActive(runId))
      this.fail(`${id} became deliverable after its run ended`);
    if (state !== 'opening') return;

    if (!this.isRunActive(runId)) this.fail(`${id} began to open after its run ended`);
    const live = this.liveLeases();
    const liveInRun = live.filter((lease) => lease.runId === runId);
    if (live.length > MAX_LEASES_PER_ROLE || liveInRun.length > MAX_LEASES_PER_RUN)
      this.fail(`${id} broke a quota`);
  }

  private checkGuard({ runId }) {
    const current = [...this.records.values()].filter(
      (record) => record.kind === 'guard' && record.runId === runId && record.sealedSecret !== null,
    );
    if (current.length > 1) this.fail(`${runId} has two guards to mint under`);
  }

  /** A late mint is recorded outside the quotas, since its credential already exists. */
  private liveLeases() {
    return [...this.records.values()].filter(
      ({ kind, state, reason }) =>
        kind === 'lease' && !FINAL_STATES.includes(state) && reason !== 'late_mint',
    );
  }
}
