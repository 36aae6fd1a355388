// One simulated client: begins a run, opens and closes leases while it sends heartbeats, and then leaves.
import type { Broker } from '../../src/leases/broker.ts';
import type { RunPrincipal } from '../../src/leases/ports/policy.ts';
import type { Cluster } from './cluster.ts';

const PRINCIPAL = {
  kind: 'identity',
  caller: { identity: 'ci', claims: {}, account: 'ci', job: null },
} as const;

const HEARTBEAT_INTERVAL_MS = 1_000;

/** Shorter than the longest outage, so a run survives only because the broker does not count its own outages. */
const HEARTBEAT_TIMEOUT_MS = 6_000;

class Client {
  /** The replies of the opens whose credentials the client is using, by the credential's user. */
  private readonly held = new Map<string, any>();
  private readonly closedUsers = new Set<string>();
  private isWorking = true;
  private hasFailedOpen = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly runId: string,
    private readonly token: string,
  ) {}

  async work(durationMs: number) {
    const { chance, clock, judge, vault } = this.cluster;
    // Terraform and `exec` end their run when an open fails for good.
    const stopsOnFailure = chance.of(0.5);
    const until = clock.now() + durationMs;
    for (let step = 0; clock.now() < until && !(stopsOnFailure && this.hasFailedOpen); step++) {
      void this.sendHeartbeat();
      for (const user of this.held.keys())
        if (!vault.isLive(user)) judge.fail(`${user} died under a live run`);
      if (step === 0 || chance.of(0.25)) {
        for (let count = chance.between(1, 2); count > 0; count--)
          void this.open(chance.of(0.6) ? `${step}-${count}` : undefined);
      }
      const [oldest] = this.held.values();
      if (oldest && chance.of(0.05)) void this.close(oldest);
      else if (oldest && chance.of(0.2))
        void this.call((broker, run) => broker.renewLease(run, oldest.lease.id));
      await clock.sleep(HEARTBEAT_INTERVAL_MS);
    }
    this.isWorking = false;
  }

  /** Ends the run, or vanishes. */
  async leave() {
    const { chance, judge } = this.cluster;
    let hasEnded = false;
    if (chance.of(0.7)) {
      hasEnded = !((await this.call((broker, run) => broker.endRun(run, 'self'))) instanceof Error);
      // A process that joined the run has not heard of the end.
      if (chance.of(0.3)) await this.requestLease(undefined, () => false);
    } else if (chance.of(0.6)) {
      await this.sendLastMinuteHeartbeats();
    }
    for (const user of [...this.held.keys(), ...this.closedUsers])
      judge.onUnwanted(user, hasEnded ? 0 : HEARTBEAT_TIMEOUT_MS);
  }

  /** Resolves to the reply, or to the error. Opens and heartbeats use the replica's cache of runs, as the server does. */
  private call<T>(request: (broker: Broker, run: RunPrincipal) => Promise<T>, useCache = false) {
    return this.cluster
      .request(async (broker) => request(broker, await broker.authenticateRun(this.token, { useCache })))
      .catch((error: Error & { code?: string }) => error);
  }

  private async sendHeartbeat() {
    const reply: any = await this.call((broker, run) => broker.heartbeat(run, 'self'), true);
    if (this.isWorking && (reply.code === 'run_ended' || reply.lost?.length > 0))
      this.cluster.judge.fail(`${this.runId} was alive, and was told of a loss`);
  }

  /** A stalling client: each heartbeat races with the timeout that the previous heartbeat started. */
  private async sendLastMinuteHeartbeats() {
    const { chance, clock, judge } = this.cluster;
    for (let count = 0; count < 3 && judge.isRunActive(this.runId); count++) {
      void this.sendHeartbeat();
      await clock.sleep(HEARTBEAT_TIMEOUT_MS + chance.between(0, 3));
    }
    await this.sendHeartbeat();
  }

  private async requestLease(idempotencyKey: string | undefined, isCallerGone: () => boolean) {
    const { judge } = this.cluster;
    const wasRunActive = judge.isRunActive(this.runId);
    const request = { role: 'db', params: {}, idempotencyKey, isCallerGone };
    const opened = await this.call((broker, run) => broker.openLease(run, 'self', request), true);
    if (opened instanceof Error) return opened;
    judge.onDelivery(opened, { idempotencyKey, wasRunActive });
    const user = opened.secret.data.id as string;
    if (!this.closedUsers.has(user)) this.held.set(user, opened);
    return undefined;
  }

  private async open(idempotencyKey: string | undefined) {
    const { chance, clock } = this.cluster;
    const hangsUpAt = clock.now() + (chance.of(0.2) ? chance.between(0, 2_000) : Infinity);
    const isCallerGone = () => !this.isWorking || clock.now() > hangsUpAt;
    for (let tries = idempotencyKey ? 8 : 1; tries > 0 && !isCallerGone(); tries--) {
      const error = await this.requestLease(idempotencyKey, isCallerGone);
      // A reply can be lost on its way, and then the client repeats an open that succeeded.
      if (!error && chance.of(0.8)) return;
      if (tries === 1 && error?.code === 'provider_unavailable') this.hasFailedOpen = true;
      await clock.sleep(700);
    }
  }

  private async close({ lease, secret }) {
    const user = secret.data.id;
    this.held.delete(user);
    this.closedUsers.add(user);
    const reply = await this.call((broker, run) => broker.closeLease(run, lease.id));
    if (!(reply instanceof Error)) this.cluster.judge.onUnwanted(user, 0);
  }
}

/** Runs one client from the begin of its run until the client has left. */
export async function runClient(cluster: Cluster, workMs: number) {
  const begun = await cluster
    .request((broker) => broker.beginRun(PRINCIPAL, { heartbeatTimeoutMs: HEARTBEAT_TIMEOUT_MS }))
    .catch(() => undefined);
  if (!begun) return;
  const client = new Client(cluster, begun.run.id, begun.token);
  await client.work(workMs);
  await client.leave();
}
