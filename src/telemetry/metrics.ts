import { Counter, Gauge, Registry } from 'prom-client';
import { hasCode } from '../leases/errors.ts';
import { type BrokerEvent, OPERATIONS } from '../leases/ports/observer.ts';
import type { Census } from '../leases/queries.ts';

/** Every metric that the broker offers. No label holds an id or anything else that a caller chooses. */
export class Metrics {
  readonly #registry = new Registry();

  readonly #leases = new Gauge({
    name: 'sublet_leases',
    help: 'Leases in the store, over all replicas. Final ones count until their run is removed.',
    labelNames: ['role', 'state'],
    registers: [this.#registry],
  });

  readonly #runs = new Gauge({
    name: 'sublet_runs',
    help: 'Runs in the store, over all replicas.',
    labelNames: ['state'],
    registers: [this.#registry],
  });

  readonly #operations = new Counter({
    name: 'sublet_lease_operations_total',
    help: 'Attempts by this replica to open, renew or revoke a lease.',
    labelNames: ['operation', 'role', 'result'],
    registers: [this.#registry],
  });

  readonly #requests = new Counter({
    name: 'sublet_http_requests_total',
    help: 'Calls to the API that this replica answered.',
    labelNames: ['method', 'route', 'status'],
    registers: [this.#registry],
  });

  readonly #unknownFormats = new Counter({
    name: 'sublet_unknown_format_reads_total',
    help: 'Times that this replica met a record of a format that it cannot read, and left it untouched.',
    registers: [this.#registry],
  });

  readonly #storeUp = new Gauge({
    name: 'sublet_store_up',
    help: '1 if the store answered this scrape. Otherwise sublet_leases and sublet_runs are absent.',
    registers: [this.#registry],
  });

  readonly contentType: string = this.#registry.contentType;

  constructor(roles: Iterable<string>) {
    for (const role of roles) {
      this.#operations.inc({ operation: 'open', role, result: 'denied' }, 0);
      for (const operation of OPERATIONS) {
        for (const result of ['success', 'failure']) this.#operations.inc({ operation, role, result }, 0);
      }
    }
  }

  observe(event: BrokerEvent): void {
    if (event.type === 'unknown_format') this.#unknownFormats.inc();
    if (event.type === 'operation') {
      this.#operations.inc({ operation: event.operation, role: event.role, result: event.result });
    }
  }

  /** The route is its pattern, such as `/v1/leases/{id}`. */
  countRequest(method: string, route: string, status: number): void {
    this.#requests.inc({ method, route, status });
  }

  async render(pendingCensus: Promise<Census>): Promise<string> {
    const census = await pendingCensus.catch((error: unknown) => {
      if (!hasCode(error, 'store_unavailable')) throw error;
      return undefined;
    });
    this.#leases.reset();
    this.#runs.reset();
    this.#storeUp.set(census ? 1 : 0);
    for (const { role, state, count } of census?.leases ?? []) this.#leases.set({ role, state }, count);
    for (const { state, count } of census?.runs ?? []) this.#runs.set({ state }, count);
    return this.#registry.metrics();
  }
}
