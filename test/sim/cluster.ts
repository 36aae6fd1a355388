// Replicas of the real lifecycle on one store, behind a network and a queue that misbehave.
import { Broker } from '../../src/leases/broker.ts';
import { BrokerError } from '../../src/leases/ports/errors.ts';
import { ProviderError } from '../../src/leases/ports/provider.ts';
import type { Change } from '../../src/leases/ports/store.ts';
import { createPolicy } from '../../src/policy/policy.ts';
import { MemoryStore } from '../../src/store/memory/memory-store.ts';
import { VirtualClock } from '../leases/virtual-clock.ts';
import { Chance } from './chance.ts';
import { Judge, MAX_LEASES_PER_ROLE, MAX_LEASES_PER_RUN } from './judge.ts';
import { MINT_TIMEOUT_MS, SimVault } from './vault.ts';

const NEVER = new Promise<never>(() => undefined);

/** A planted bug swaps one of a replica's ports for a faulty one. */
export type PlantedBug = (ports: any, cluster: Cluster) => void;

interface Replica {
  broker: Broker;
  alive: boolean;
  /** Fails the requests in flight when it dies. */
  died: Promise<never>;
  kill(): void;
}

export class Cluster {
  readonly clock = new VirtualClock();
  readonly chance: Chance;
  readonly vault: SimVault;
  readonly judge: Judge;
  readonly store = new MemoryStore(this.clock, {
    onChange: (change) => this.onChange(change),
    onPostpone: (id, at) => this.wakeAt(id, this.due.get(id)!.version, at),
  });
  readonly replicas: Replica[] = [];
  isFaulty = true;
  isStoreDown = false;
  hasSweeper = true;
  /** No replica starts before this time. */
  private allDownUntil = 0;
  private readonly due = new Map<string, { version: number; at: number }>();

  constructor(
    seed: number,
    private readonly bug?: PlantedBug,
  ) {
    this.chance = new Chance(seed);
    this.vault = new SimVault(this.clock, this.chance);
    this.judge = new Judge(this.vault, this.clock);
    for (let count = this.chance.between(2, 3); count > 0; count--) this.startReplica();
    this.sweep();
  }

  killAllReplicasFor(ms: number) {
    this.allDownUntil = this.clock.now() + ms;
    while (this.replicas.length > 0) this.replicas[0].kill();
  }

  /** Sends a request to a random replica, as a load balancer would. */
  request<T>(call: (broker: Broker) => Promise<T>): Promise<T> {
    if (this.replicas.length === 0) return Promise.reject(new Error('no replica'));
    const { broker, died } = this.chance.pick(this.replicas);
    return Promise.race([call(broker), died]);
  }

  private fault(probability: number) {
    return this.isFaulty && this.chance.of(probability);
  }

  private onChange(change: Change) {
    const { id, after } = change;
    this.judge.onChange(change);
    if (after?.due) this.wakeAt(id, after.version, after.due.at);
    else this.due.delete(id);
  }

  private wakeAt(id: string, version: number, at: number) {
    this.due.set(id, { version, at });
    for (let copies = this.fault(0.1) ? 0 : this.fault(0.1) ? 2 : 1; copies > 0; copies--) {
      const offByMs = this.fault(0.1) ? this.chance.between(-2_000, 5_000) : 0;
      this.wakeAfter(at - this.clock.now() + offByMs, id, version);
    }
  }

  private wakeAfter(delayMs: number, id: string, version: number) {
    this.clock.after(delayMs, () => {
      this.request((broker) => broker.wakeUp(id, version)).then(
        (againInMs) => againInMs !== null && this.wakeAfter(againInMs, id, version),
        () => undefined,
      );
    });
  }

  private sweep() {
    const { vault, judge } = this;
    vault.removeExpired();
    if (this.isStoreDown || vault.isSealed || vault.isDatabaseDown || this.replicas.length === 0)
      judge.onOutage();
    judge.checkRevokedInTime();
    for (const [id, { version, at }] of this.due)
      if (this.hasSweeper && at < this.clock.now() - 250) this.wakeAfter(0, id, version);
    this.clock.after(500, () => this.sweep());
  }

  /** Puts a network in front of a call. The call may be lost or time out after taking effect, and the replica may die. */
  private remote(
    replica: Replica,
    call: (...args: any[]) => unknown,
    timeout: () => Error,
    lateChance = 0.02,
  ) {
    const travel = async () => {
      if (replica.alive && this.fault(0.002)) replica.kill();
      if (!replica.alive) await NEVER;
      if (this.chance.of(0.3)) await this.clock.sleep(this.chance.between(1, this.fault(0.05) ? 300 : 10));
      if (!replica.alive) await NEVER;
    };
    return async (...args: unknown[]) => {
      await travel();
      if (this.fault(0.01)) throw timeout();
      const effect = Promise.resolve().then(() => call(...args));
      if (this.fault(lateChance)) {
        // A mint goes on after its caller has given up.
        await Promise.race([effect.catch(() => undefined), this.clock.sleep(100)]);
        await travel();
        throw timeout();
      }
      return effect.finally(travel);
    };
  }

  /** Calls the store, and tells the judge of each heartbeat and each replication that the store confirms. */
  private async callStore(name: string, args: any[]) {
    const result = await this.store[name](...args);
    const heartbeat = {
      recordHeartbeat: result && args[0],
      commit: result?.outcome === 'saved' && args[0].heartbeat,
    }[name];
    if (heartbeat) this.judge.onHeartbeat(heartbeat.id, heartbeat.at);
    if (name === 'awaitReplication' && result) this.judge.onReplicated(args[0]);
    return result;
  }

  private portsOf(replica: Replica) {
    const { clock, chance, vault } = this;
    const storeAway = () => new BrokerError('store_unavailable', 'no answer');
    const vaultAway = () => new ProviderError('unavailable', 'no answer', { unanswered: true });
    const viaVault = (calls: object) =>
      Object.fromEntries(
        Object.entries(calls).map(([name, call]) => [name, this.remote(replica, call, vaultAway)]),
      );
    const onStore =
      (name: string) =>
      (...args: unknown[]) =>
        this.isStoreDown ? Promise.reject(storeAway()) : this.callStore(name, args);
    const leaseCalls = viaVault(vault.leaseCalls);
    const revoke = (handle) => (this.judge.onRevocationAttempt(handle.id), leaseCalls.revoke(handle));
    const source = {
      target: 'db',
      mintTimeoutMs: MINT_TIMEOUT_MS,
      acceptParams: (params) => params,
      mint: ({ guard }) => {
        // A slow mint is the call that is most likely to time out and then take effect.
        const isSlow = chance.of(0.2);
        const takesMs = isSlow ? chance.between(1_000, MINT_TIMEOUT_MS - 1_000) : 20;
        return this.remote(replica, () => vault.mint(guard.secret, takesMs), vaultAway, isSlow ? 0.5 : 0.1)();
      },
    };
    const role = {
      name: 'db',
      provider: 'vault',
      env: {},
      files: {},
      publicFields: [],
      maxLeases: MAX_LEASES_PER_ROLE,
      allow: [{ identity: 'ci' }],
      sourceFor: () => ({ ok: true, value: source }),
    };
    return {
      clock: {
        now: () => clock.now(),
        after: (ms: number, callback: () => void) => clock.after(ms, () => replica.alive && callback()),
      },
      entropy: { fraction: () => chance.fraction(), hex: (bytes: number) => chance.hex(bytes) },
      sealer: {
        digest: (text: string) => text.slice(-32),
        seal: (text: string) => text,
        unseal: (text: string) => text,
      },
      observe: (event) =>
        event.type === 'fault' && this.judge.fail(`the lifecycle threw ${event.error.stack}`),
      store: {
        ...Object.fromEntries(
          [
            'read',
            'commit',
            'awaitReplication',
            'recordHeartbeat',
            'members',
            'membersAfter',
            'counters',
          ].map((name) => [name, this.remote(replica, onStore(name), storeAway)]),
        ),
        // This call gets no random faults, because each fault would count as an outage.
        markBrokerAlive: onStore('markBrokerAlive'),
      },
      policy: {
        providers: new Map([['vault', { ...leaseCalls, revoke, guards: viaVault(vault.guardCalls) }]]),
        roles: new Map([['db', role]]),
        quotas: new Map(),
        blocks: [],
        limits: {
          heartbeatTimeoutMs: 10_000,
          maxHeartbeatTimeoutMs: 10_000,
          maxDurationMs: 3_600_000,
          maxLeasesPerRun: MAX_LEASES_PER_RUN,
          retentionMs: 20_000,
          openWaitMs: 4_000,
        },
      },
    };
  }

  private startReplica() {
    if (this.clock.now() < this.allDownUntil) return void this.clock.after(100, () => this.startReplica());
    const replica = { alive: true } as Replica;
    replica.died = new Promise((_resolve, reject) => {
      replica.kill = () => {
        replica.alive = false;
        this.replicas.splice(this.replicas.indexOf(replica), 1);
        reject(new Error('connection reset'));
        this.clock.after(this.chance.between(100, 1_500), () => this.startReplica());
      };
    });
    replica.died.catch(() => undefined);
    const ports = this.portsOf(replica);
    this.bug?.(ports, this);
    replica.broker = new Broker({ ...ports, policy: createPolicy(() => ports.policy as any) } as any);
    replica.broker.startTakingHeartbeats();
    this.replicas.push(replica);
  }
}
