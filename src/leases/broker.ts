import { type Context, type Ports, waitBriefly } from './replica/context.ts';
import { BrokerError } from './ports/errors.ts';
import { KnownGuards } from './guards/known-guards.ts';
import { introspect, type LiveToken } from './introspection.ts';
import { finishJobs } from './jobs/finish-jobs.ts';
import type { Denial } from './model/notes.ts';
import type { Caller } from './model/run.ts';
import { leaseClosed, openInProgress } from './opening/idempotency.ts';
import { openLease, type OpenRequest } from './opening/open-lease.ts';
import type { OpenedLease } from './opening/secret.ts';
import { OperatorService, orderOf } from './operator/operator-service.ts';
import { endByOrder } from './operator/end-runs.ts';
import type { Role } from './ports/policy.ts';
import type { WakeUpHandler } from './ports/store.ts';
import { Presence } from './presence.ts';
import { type Actor, notFound, reachLease, reachRun } from './reach.ts';
import { Records } from './records/records.ts';
import { authenticateRun, narrowToken, recognizeRun, type RunAccess } from './runs/access.ts';
import { countRequest, keepDenial, rolesOf } from './runs/admission.ts';
import { type BeginRequest, beginRun } from './runs/begin-run.ts';
import { refuseFurtherOpens, settleRunOf, windDown, windDownAll } from './runs/end-run.ts';
import { heartbeat, type HeartbeatReport, noteHeartbeat } from './runs/heartbeat.ts';
import { leaseStatus, type LeaseStatus, loadReceipt, type Receipt } from './records/status.ts';
import { Gates } from './replica/concurrency-limiter.ts';
import { Recent } from './support/recent.ts';
import { Tasks } from './replica/tasks.ts';
import { renewLease } from './upkeep/renewal.ts';
import { letGo, markClosed, revokeAtOnce } from './upkeep/revocation.ts';
import { wakeUp } from './upkeep/wake-up.ts';

const MAX_KNOWN_RUNS = 1_000;

/** One replica's lifecycle of runs and leases. It keeps no state that another replica needs. */
export class Broker {
  readonly operator: OperatorService;
  readonly #context: Context;

  constructor(ports: Ports) {
    const onError = (error: unknown): void => {
      if (!(error instanceof BrokerError)) ports.observe({ type: 'fault', error });
    };
    this.#context = {
      ...ports,
      records: new Records(ports.store, ports.observe),
      gates: new Gates(ports.clock),
      knownGuards: new KnownGuards(),
      knownRuns: new Recent(MAX_KNOWN_RUNS),
      presence: new Presence(ports.store, ports.clock),
      opens: new Tasks(onError),
      tasks: new Tasks(onError),
    };
    this.operator = new OperatorService(this.#context);
  }

  readonly wakeUp: WakeUpHandler = (id, version) => wakeUp(this.#context, id, version);

  /** To be called once heartbeats can reach this replica. */
  startTakingHeartbeats(): void {
    this.#context.presence.arrive();
  }

  stopTakingHeartbeats(): void {
    this.#context.presence.leave();
  }

  /** Waits until every open in flight has saved its result. */
  finishOpens(): Promise<void> {
    return this.#context.opens.drain();
  }

  /** Waits for all other work in flight. Stop the wake-ups first, or more keeps coming. */
  drain(): Promise<void> {
    return this.#context.tasks.drain();
  }

  beginRun(caller: Caller, request: BeginRequest): Promise<RunAccess> {
    return beginRun(this.#context, caller, request);
  }

  authenticateRun(token: string): Promise<RunAccess> {
    return authenticateRun(this.#context, token);
  }

  /** For Open and heartbeats only: the run may be out of date, and their own writes check that it is active. */
  recognizeRun(token: string): Promise<RunAccess> {
    return recognizeRun(this.#context, token);
  }

  async narrowToken(access: RunAccess, runId: string, roles: readonly string[]): Promise<string> {
    await noteHeartbeat(this.#context, await reachRun(this.#context, access, runId));
    return narrowToken(this.#context, access, roles);
  }

  /** Resolves to the number of runs that this ended. */
  async finishJobs(keys: readonly string[], keepMs: number): Promise<number> {
    const runs = await finishJobs(this.#context, keys, keepMs);
    await waitBriefly(this.#context, windDownAll(this.#context, runs, 'at_once'));
    return runs.length;
  }

  async listRoles(asker: Caller | RunAccess): Promise<Role[]> {
    const [caller, named] = 'run' in asker ? [asker.run.caller, asker.roles] : [asker, null];
    await countRequest(this.#context, caller);
    return rolesOf(this.#context, caller).filter(({ name }) => named?.includes(name) ?? true);
  }

  keepDenial(requestId: string, denial: Denial): Promise<void> {
    return keepDenial(this.#context, requestId, denial);
  }

  async heartbeat(access: RunAccess, runId: string): Promise<HeartbeatReport> {
    return heartbeat(this.#context, await reachRun(this.#context, access, runId));
  }

  async openLease(access: RunAccess, runId: string, request: OpenRequest): Promise<OpenedLease> {
    await reachRun(this.#context, access, runId);
    return openLease(this.#context, access, request);
  }

  async renewLease(access: RunAccess, leaseId: string): Promise<LeaseStatus> {
    const context = this.#context;
    let lease = await reachLease(this.#context, access, leaseId);
    await noteHeartbeat(context, access.run);
    if (lease.state === 'opening') throw openInProgress();
    if (lease.state === 'active' && lease.dueAt !== null && lease.dueAt <= context.clock.now()) {
      lease = (await waitBriefly(this.#context, renewLease(context, lease))) ?? lease;
    }
    if (lease.state !== 'active') throw leaseClosed(lease);
    return leaseStatus(context, lease, access.run);
  }

  async closeLease(actor: Actor, leaseId: string): Promise<LeaseStatus> {
    const context = this.#context;
    const found = await reachLease(this.#context, actor, leaseId);
    const closure =
      'run' in actor
        ? ({ reason: 'closed', lost: false } as const)
        : ({ reason: 'operator', lost: true } as const);
    if ('operator' in actor && found.state === 'active')
      context.observe({ type: 'operator', request: orderOf(actor), action: 'revoke_lease', lease: found });
    let lease = await markClosed(context, found, closure, 'at_once');
    if (lease.state === 'opening') throw openInProgress();
    if ('run' in actor) lease = await letGo(context, lease);
    const revoke = async (): Promise<void> => {
      lease = await revokeAtOnce(context, lease);
      await settleRunOf(context, lease, 'queued');
    };
    await waitBriefly(this.#context, revoke());
    return leaseStatus(context, lease);
  }

  async endRun(actor: Actor, runId: string): Promise<Receipt> {
    const found = await reachRun(this.#context, actor, runId);
    const run = await ('run' in actor
      ? refuseFurtherOpens(this.#context, found, 'completed')
      : endByOrder(this.#context, found, orderOf(actor)));
    if (run.state === 'ending')
      await waitBriefly(this.#context, windDown(this.#context, run, 'at_once', 'run' in actor));
    return this.receipt(actor, run.id);
  }

  async receipt(actor: Actor, runId: string): Promise<Receipt> {
    const receipt = await loadReceipt(this.#context, (await reachRun(this.#context, actor, runId)).id);
    if (!receipt) throw notFound('run');
    return receipt;
  }

  async leaseStatus(actor: Actor, leaseId: string): Promise<LeaseStatus> {
    return leaseStatus(this.#context, await reachLease(this.#context, actor, leaseId));
  }

  introspect(caller: Caller, token: string): Promise<LiveToken | undefined> {
    return introspect(this.#context, caller, token);
  }
}
