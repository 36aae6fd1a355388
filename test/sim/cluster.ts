// Replicas of the real lifecycle on one store, behind a network and a queue that misbehave.
import { Broker } from '../../src/leases/broker.ts';
import { BrokerError } from '../../src/leases/ports/errors.ts';
import { ProviderError } from '../../src/leases/ports/provider.ts';
import type { Change } from '../../src/leases/ports/store.ts';
import { createPolicy } from '../../src/policy/policy.ts';
import { MemoryStore } from '../../src/store/memory/memory-store.ts';
import { VirtualClock } from '../leases/world.ts';
import { Chance } from './chance.ts';
import { Judge, MAX_PER_ROLE, MAX_PER_RUN } from './judge.ts';
import { MINT_TIMEOUT_MS, SimVault } from './vault.ts';

const NEVER = new Promise<never>(() => undefined);

/** A planted bug swaps one of a replica's ports for a faulty one. */
export type Plant = (ports: any, cluster: Cluster) => void;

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
  readonly store = new MemoryStore(this.clock, (change) => this.onChange(change));
  readonly replicas: Replica[] = [];
  faulty = true;
  storeDown = false;
  /** No replica starts before this. */
  allDownUntil = 0;
  sweeps = true;
  private readonly due = new Map<string, { version: number; at: number }>();

  constructor(
    seed: number,
    private readonly plant?: Plant,
  ) {
    this.chance = new Chance(seed);
    this.vault = new SimVault(this.clock, this.chance);
    this.judge = new Judge(this.vault);
    for (let count = this.chance.between(2, 3); count > 0; count--) this.startReplica();
    this.sweep();
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.clock.after(ms, resolve));
  }

  /** As through a load balancer. */
  request<T>(call: (broker: Broker) => Promise<T>): Promise<T> {
    if (this.replicas.length === 0) return Promise.reject(new Error('no replica'));
    const { broker, died } = this.chance.pick(this.replicas);
    return Promise.race([call(broker), died]);
  }

  private fault(probability: number) {
    return this.faulty && this.chance.of(probability);
  }

  private onChange(change: Change) {
    const { id, after } = change;
    this.judge.onChange(change);
    if (!after?.due) return void this.due.delete(id);
    this.due.set(id, { version: after.version, at: after.due.at });
    for (let copies = this.fault(0.1) ? 0 : this.fault(0.1) ? 2 : 1; copies > 0; copies--) {
      const offByMs = this.fault(0.1) ? this.chance.between(-2_000, 5_000) : 0;
      this.wakeAfter(after.due.at - this.clock.now() + offByMs, id, after.version);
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
    this.vault.tidy();
    for (const [id, { version, at }] of this.due)
      if (this.sweeps && at < this.clock.now() - 250) this.wakeAfter(0, id, version);
    this.clock.after(500, () => this.sweep());
  }

  /** A call may be lost, or take effect and then time out, and its replica may die on either side of it. */
  private remote(replica: Replica, call: (...args: any[]) => unknown, timeout: () => Error, lateness = 0.02) {
    const travel = async () => {
      if (replica.alive && this.fault(0.002)) replica.kill();
      if (!replica.alive) await NEVER;
      if (this.chance.of(0.3)) await this.sleep(this.chance.between(1, this.fault(0.05) ? 300 : 10));
      if (!replica.alive) await NEVER;
    };
    return async (...args: unknown[]) => {
      await travel();
      if (this.fault(0.01)) throw timeout();
      const effect = Promise.resolve().then(() => call(...args));
      if (this.fault(lateness)) {
        // A mint goes on after its caller has given up.
        await Promise.race([effect.catch(() => undefined), this.sleep(100)]);
        await travel();
        throw timeout();
      }
      return effect.finally(travel);
    };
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
        this.storeDown ? Promise.reject(storeAway()) : this.store[name](...args);
    const source = {
      mount: 'db',
      mintTimeoutMs: MINT_TIMEOUT_MS,
      acceptParams: (params) => params,
      // Mints are the slow calls, and so the ones that time out.
      mint: this.remote(replica, ({ guard }) => vault.mint(guard.secret), vaultAway, 0.15),
    };
    const role = {
      name: 'db',
      provider: 'vault',
      env: {},
      files: {},
      publicFields: [],
      maxLeases: MAX_PER_ROLE,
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
          ['read', 'commit', 'awaitReplication', 'recordHeartbeat', 'members', 'counters'].map((name) => [
            name,
            this.remote(replica, onStore(name), storeAway),
          ]),
        ),
        // Spared the chance faults, each of which would count as an outage of its own.
        markBrokerAlive: onStore('markBrokerAlive'),
      },
      policy: {
        providers: new Map([
          ['vault', { ...viaVault(vault.leaseCalls), guards: viaVault(vault.guardCalls) }],
        ]),
        roles: new Map([['db', role]]),
        quotas: new Map(),
        limits: {
          heartbeatTimeoutMs: 10_000,
          maxHeartbeatTimeoutMs: 10_000,
          maxDurationMs: 3_600_000,
          maxLeasesPerRun: MAX_PER_RUN,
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
    this.plant?.(ports, this);
    replica.broker = new Broker({ ...ports, policy: createPolicy(() => ports.policy as any) } as any);
    replica.broker.startTakingHeartbeats();
    this.replicas.push(replica);
  }
}
