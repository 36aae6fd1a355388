import { Registry } from 'prom-client';
import { hasCode } from '../leases/ports/errors.ts';
import { LOSS_REASONS } from '../leases/model/lease.ts';
import { END_REASONS, endReasonOf, type Run } from '../leases/model/run.ts';
import type { Stats } from '../leases/operator/stats.ts';
import { type BrokerEvent, DENIAL_CODES, type Operation, OPERATIONS } from '../leases/ports/observer.ts';
import { Series } from './series.ts';

const RESULTS = ['success', 'failure'] as const;

export interface ProviderHealth {
  readonly provider: string;
  readonly isUp: boolean;
  /** Absent for a provider that has no login of its own. */
  readonly login?: { readonly remainingMs: number; readonly ttlMs: number } | undefined;
}

/** What is read at the time of a scrape. */
export interface Snapshot {
  readonly stats: Promise<Stats>;
  readonly health: readonly ProviderHealth[];
  readonly isConfigured: (provider: string) => boolean;
}

/** Keeps the series up to date. Each exists from the start, so that its first increase shows. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #series = new Series(this.#registry);
  readonly contentType: string = this.#registry.contentType;

  constructor() {
    const series = this.#series;
    for (const reason of END_REASONS) series.runsEnded.inc({ reason }, 0);
    for (const code of DENIAL_CODES) series.denials.inc({ code }, 0);
    for (const result of RESULTS) series.reloads.inc({ result }, 0);
    for (const kind of ['lease', 'guard']) series.renewalLateness.zero({ kind });
    series.reloadSuccessful.set(1);
  }

  addRole(role: string): void {
    const { operations } = this.#series;
    operations.inc({ operation: 'open', role, result: 'denied' }, 0);
    for (const operation of OPERATIONS)
      for (const result of RESULTS) operations.inc({ operation, role, result }, 0);
  }

  /** Once for each. */
  addProvider(provider: string): void {
    const series = this.#series;
    series.openDuration.zero({ provider });
    for (const reason of LOSS_REASONS) series.leasesLost.inc({ provider, reason }, 0);
    for (const operation of OPERATIONS) {
      series.providerCallDuration.zero({ provider, operation });
      for (const result of RESULTS) series.providerCalls.inc({ provider, operation, result }, 0);
    }
  }

  observe(event: BrokerEvent): void {
    const series = this.#series;
    if (event.type === 'operation') {
      series.operations.inc({ operation: event.operation, role: event.role, result: event.result });
    } else if (event.type === 'delivery' && !event.isRepeat) {
      series.openDuration.observe({ provider: event.lease.provider }, event.tookMs / 1000);
    } else if (event.type === 'lease') {
      const { lost, state, provider, reason } = event.lease;
      if (lost && (state === 'revoking' || state === 'released'))
        series.leasesLost.inc({ provider, reason: reason ?? '' });
    } else if (event.type === 'run') {
      this.#observeRun(event.run);
    } else if (event.type === 'renewal_begun') {
      series.renewalLateness.observe({ kind: event.kind }, event.lateMs / 1000);
    } else if (event.type === 'denial') {
      series.denials.inc({ code: event.code });
    } else if (event.type === 'unknown_format') {
      series.unknownFormats.inc();
    }
  }

  /** The route is its pattern, such as `/v1/leases/{id}`. */
  countRequest(method: string, route: string, status: number): void {
    this.#series.requests.inc({ method, route, status });
  }

  countProviderCall(provider: string, operation: Operation, succeeded: boolean, tookMs: number): void {
    this.#series.providerCalls.inc({ provider, operation, result: succeeded ? 'success' : 'failure' });
    this.#series.providerCallDuration.observe({ provider, operation }, tookMs / 1000);
  }

  countReload(succeeded: boolean): void {
    this.#series.reloads.inc({ result: succeeded ? 'success' : 'failure' });
    this.#series.reloadSuccessful.set(Number(succeeded));
  }

  countAuditFailure(): void {
    this.#series.auditFailures.inc();
  }

  async render({ stats: pending, health, isConfigured }: Snapshot): Promise<string> {
    const series = this.#series;
    const stats = await pending.catch((error: unknown) => {
      if (!hasCode(error, 'store_unavailable')) throw error;
      return undefined;
    });
    series.storeUp.set(stats ? 1 : 0);
    for (const gauge of [
      series.leases,
      series.runs,
      series.queueDepth,
      series.providerUp,
      series.loginRemaining,
      series.loginTtl,
    ])
      gauge.reset();
    for (const gauge of [series.oldestRevocation, series.stranded]) gauge.remove({});
    if (stats) this.#showStats(stats, isConfigured);
    for (const { provider, isUp, login } of health) {
      if (!isConfigured(provider) && !stats?.recordsOfProvider.has(provider)) continue;
      series.providerUp.set({ provider }, Number(isUp));
      if (!login) continue;
      series.loginRemaining.set({ provider }, login.remainingMs / 1000);
      series.loginTtl.set({ provider }, login.ttlMs / 1000);
    }
    return this.#registry.metrics();
  }

  #observeRun(run: Run): void {
    if (run.state === 'ending') this.#series.runsEnded.inc({ reason: endReasonOf(run) });
    if (run.endedAt !== null && run.endingAt !== null)
      this.#series.revocationLag.observe(Math.max(run.endedAt - run.endingAt, 0) / 1000);
  }

  #showStats(stats: Stats, isConfigured: Snapshot['isConfigured']): void {
    const series = this.#series;
    for (const { role, state, count } of stats.leases) series.leases.set({ role, state }, count);
    for (const { state, count } of stats.runs) series.runs.set({ state }, count);
    for (const { work, count } of stats.overdue) series.queueDepth.set({ work }, count);
    series.oldestRevocation.set(stats.oldestRevocationAgeMs / 1000);
    const stranded = [...stats.recordsOfProvider].filter(([provider]) => !isConfigured(provider));
    series.stranded.set(stranded.reduce((sum, [, records]) => sum + records, 0));
  }
}
