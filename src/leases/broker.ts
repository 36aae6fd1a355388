import type { Context, Ports } from './context.ts';
import { BrokerError } from './errors.ts';
import { KnownGuards } from './guards/known-guards.ts';
import { introspect, type LiveToken } from './introspection.ts';
import { finishJobs, windDownAll } from './jobs/finish-jobs.ts';
import { type Lease, moveTo } from './model/lease.ts';
import type { Denial, DenialRecord } from './model/notes.ts';
import type { Caller, Run } from './model/run.ts';
import { leaseClosed, openInProgress } from './opening/idempotency.ts';
import { openLease, type OpenRequest } from './opening/open-lease.ts';
import type { OpenedLease } from './opening/secret.ts';
import type { Role } from './ports/policy.ts';
import type { WakeUpHandler } from './ports/store.ts';
import { Presence } from './presence.ts';
import * as queries from './queries.ts';
import { Records } from './records.ts';
import { authenticateRun, narrowToken, recognizeRun, type RunAccess } from './runs/access.ts';
import { countRequest, keepDenial, rolesOf } from './runs/admission.ts';
import { type BeginRequest, beginRun } from './runs/begin-run.ts';
import { refuseFurtherOpens, settleRunOf, windDown } from './runs/end-run.ts';
import { heartbeat, type HeartbeatReport, noteHeartbeat } from './runs/heartbeat.ts';
import { leaseStatus, type LeaseStatus, loadReceipt, type Receipt } from './status.ts';
import { Gates } from './support/gates.ts';
import { Recent } from './support/recent.ts';
import { Tasks } from './support/tasks.ts';
import { within } from './support/waiting.ts';
import { REQUEST_WAIT_MS } from './timing.ts';
import { renewLease } from './upkeep/renewal.ts';
import { markClosed, revokeAtOnce } from './upkeep/revocation.ts';
import { wakeUp } from './upkeep/wake-up.ts';

/** A run, which reaches only itself and its own leases, or an operator, who reaches all. */
export type Actor = RunAccess | { readonly operator: Caller };

const MAX_KNOWN_RUNS = 1_000;

function notFound(kind: 'run' | 'lease'): BrokerError {
  return new BrokerError(
    'not_found',
    `This token reaches no ${kind} with that id. Check the id and the token.`,
  );
}

/** One replica's lifecycle of runs and leases. It keeps no state that another replica needs. */
export class Broker {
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
    await noteHeartbeat(this.#context, await this.#reachRun(access, runId));
    return narrowToken(this.#context, access, roles);
  }

  /** Resolves to the number of runs that this ended. */
  async finishJobs(keys: readonly string[], keepMs: number): Promise<number> {
    const runs = await finishJobs(this.#context, keys, keepMs);
    await this.#waitBriefly(windDownAll(this.#context, runs, 'at_once'));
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

  async denial(requestId: string): Promise<DenialRecord> {
    const record = await this.#context.records.load('denial', `denial_${requestId}`);
    if (record) return record;
    throw new BrokerError(
      'not_found',
      "No denial with that request id is kept. Look for the id in the broker's log.",
    );
  }

  async heartbeat(access: RunAccess, runId: string): Promise<HeartbeatReport> {
    return heartbeat(this.#context, await this.#reachRun(access, runId));
  }

  async openLease(access: RunAccess, runId: string, request: OpenRequest): Promise<OpenedLease> {
    await this.#reachRun(access, runId);
    return openLease(this.#context, access, request);
  }

  async renewLease(access: RunAccess, leaseId: string): Promise<LeaseStatus> {
    const context = this.#context;
    let lease = await this.#reachLease(access, leaseId);
    await noteHeartbeat(context, access.run);
    if (lease.state === 'opening') throw openInProgress();
    if (lease.state === 'active' && lease.dueAt !== null && lease.dueAt <= context.clock.now()) {
      lease = (await this.#waitBriefly(renewLease(context, lease))) ?? lease;
    }
    if (lease.state !== 'active') throw leaseClosed(lease);
    return leaseStatus(context, lease, access.run);
  }

  async closeLease(actor: Actor, leaseId: string): Promise<LeaseStatus> {
    const context = this.#context;
    const found = await this.#reachLease(actor, leaseId);
    const closure =
      'run' in actor
        ? ({ reason: 'closed', lost: false } as const)
        : ({ reason: 'operator', lost: true } as const);
    let lease = await markClosed(context, found, closure, 'at_once');
    if (lease.state === 'opening') throw openInProgress();
    const revoke = async (): Promise<void> => {
      lease = await revokeAtOnce(context, lease);
      await settleRunOf(context, lease, 'queued');
    };
    await this.#waitBriefly(revoke());
    return leaseStatus(context, lease);
  }

  async abandonLease(operator: Caller, leaseId: string, reason: string): Promise<LeaseStatus> {
    const context = this.#context;
    const abandonment = { by: operator.identity, reason };
    const lease = await context.records.update(await this.#reachLease({ operator }, leaseId), (latest) =>
      latest.state === 'stuck' ? moveTo(latest, 'abandoned', context.clock.now(), { abandonment }) : null,
    );
    if (!lease) throw notFound('lease');
    if (lease.state !== 'abandoned') {
      throw new BrokerError(
        'lease_not_stuck',
        `The lease is ${lease.state}. Only a stuck lease can be abandoned.`,
      );
    }
    await settleRunOf(context, lease, 'queued');
    return leaseStatus(context, lease);
  }

  async endRun(actor: Actor, runId: string): Promise<Receipt> {
    const found = await this.#reachRun(actor, runId);
    const run = await refuseFurtherOpens(this.#context, found, 'run' in actor ? 'completed' : 'operator');
    if (run.state === 'ending') await this.#waitBriefly(windDown(this.#context, run, 'at_once'));
    return this.receipt(actor, run.id);
  }

  async receipt(actor: Actor, runId: string): Promise<Receipt> {
    const receipt = await loadReceipt(this.#context, (await this.#reachRun(actor, runId)).id);
    if (!receipt) throw notFound('run');
    return receipt;
  }

  async leaseStatus(actor: Actor, leaseId: string): Promise<LeaseStatus> {
    return leaseStatus(this.#context, await this.#reachLease(actor, leaseId));
  }

  listRuns(query: queries.RunQuery): Promise<queries.Page<Run>> {
    return queries.listRuns(this.#context, query);
  }

  listLeases(query: queries.LeaseQuery): Promise<queries.Page<LeaseStatus>> {
    return queries.listLeases(this.#context, query);
  }

  census(): Promise<queries.Census> {
    return queries.takeCensus(this.#context);
  }

  introspect(caller: Caller, token: string): Promise<LiveToken | undefined> {
    return introspect(this.#context, caller, token);
  }

  #waitBriefly<T>(work: Promise<T>): Promise<T | undefined> {
    return within(this.#context.clock, REQUEST_WAIT_MS, this.#context.tasks.track(work));
  }

  async #reachRun(actor: Actor, id: string): Promise<Run> {
    if ('run' in actor) {
      if (id === 'self' || id === actor.run.id) return actor.run;
      throw notFound('run');
    }
    const run = await this.#context.records.load('run', id);
    if (!run) throw notFound('run');
    return run;
  }

  async #reachLease(actor: Actor, id: string): Promise<Lease> {
    const lease = await this.#context.records.load('lease', id);
    if (!lease || ('run' in actor && lease.runId !== actor.run.id)) throw notFound('lease');
    return lease;
  }
}
