// Every metric that the broker offers. No label holds an id or anything else that a caller chooses.
import { collectDefaultMetrics, Counter, Gauge, Histogram, type Registry } from 'prom-client';

const QUICK_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const SLOW_SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3_600];

/** Gauges that are named like counters, against Prometheus's rules. Each has a twin without the suffix. */
const MISNAMED = [
  'nodejs_active_handles_total',
  'nodejs_active_requests_total',
  'nodejs_active_resources_total',
];

export class Series {
  readonly leases: Gauge;
  readonly runs: Gauge;
  readonly queueDepth: Gauge;
  readonly oldestRevocation: Gauge;
  readonly stranded: Gauge;
  readonly storeUp: Gauge;
  readonly operations: Counter;
  readonly runsEnded: Counter;
  readonly leasesLost: Counter;
  readonly denials: Counter;
  readonly requests: Counter;
  readonly openDuration: Histogram;
  readonly renewalLateness: Histogram;
  readonly revocationLag: Histogram;
  readonly providerUp: Gauge;
  readonly providerCalls: Counter;
  readonly providerCallDuration: Histogram;
  readonly loginRemaining: Gauge;
  readonly loginTtl: Gauge;
  readonly reloadSuccessful: Gauge;
  readonly reloads: Counter;
  readonly auditFailures: Counter;
  readonly unknownFormats: Counter;

  constructor(registry: Registry) {
    const spec = (name: string, help: string, labelNames: string[]) => ({
      name,
      help,
      labelNames,
      registers: [registry],
    });
    const gauge = (name: string, help: string, ...labels: string[]) => new Gauge(spec(name, help, labels));
    const counter = (name: string, help: string, ...labels: string[]) =>
      new Counter(spec(name, help, labels));
    const histogram = (name: string, help: string, buckets: number[], ...labels: string[]) =>
      new Histogram({ ...spec(name, help, labels), buckets });

    this.leases = gauge(
      'sublet_leases',
      'Cluster-wide: leases in the store. Final ones count until their run is removed.',
      'role',
      'state',
    );
    this.runs = gauge('sublet_runs', 'Cluster-wide: runs in the store.', 'state');
    this.queueDepth = gauge(
      'sublet_queue_depth',
      'Cluster-wide: steps that are due and not yet done.',
      'work',
    );
    this.oldestRevocation = gauge(
      'sublet_oldest_pending_revocation_age_seconds',
      'Cluster-wide: time since the oldest lease that is not yet revoked was closed.',
    );
    this.stranded = gauge(
      'sublet_stranded_records',
      'Cluster-wide: live leases and guards of providers that are no longer configured.',
    );
    this.storeUp = gauge(
      'sublet_store_up',
      '1 if the store answered this scrape. Otherwise the cluster-wide gauges are absent.',
    );
    this.operations = counter(
      'sublet_lease_operations_total',
      'Attempts by this replica to open, renew or revoke a lease.',
      'operation',
      'role',
      'result',
    );
    this.runsEnded = counter('sublet_runs_ended_total', 'Runs that stopped being active.', 'reason');
    this.leasesLost = counter(
      'sublet_leases_lost_total',
      'Leases that died under a live run.',
      'provider',
      'reason',
    );
    this.denials = counter(
      'sublet_denials_total',
      'Requests that were refused for who sent them or what they asked.',
      'code',
    );
    this.requests = counter(
      'sublet_http_requests_total',
      'Calls to the API that this replica answered.',
      'method',
      'route',
      'status',
    );
    this.openDuration = histogram(
      'sublet_open_duration_seconds',
      'Time that a successful open took.',
      QUICK_SECONDS,
      'provider',
    );
    this.renewalLateness = histogram(
      'sublet_renewal_lateness_seconds',
      'Time from when a renewal was due to when it began.',
      QUICK_SECONDS,
      'kind',
    );
    this.revocationLag = histogram(
      'sublet_revocation_lag_seconds',
      "Time from a run's end until the last of its leases was final.",
      SLOW_SECONDS,
    );
    this.providerUp = gauge(
      'sublet_provider_up',
      "1 if the provider passed this replica's last probe.",
      'provider',
    );
    this.providerCalls = counter(
      'sublet_provider_calls_total',
      'Calls to providers, those for guards included.',
      'provider',
      'operation',
      'result',
    );
    this.providerCallDuration = histogram(
      'sublet_provider_call_duration_seconds',
      'Time that calls to providers took.',
      QUICK_SECONDS,
      'provider',
      'operation',
    );
    this.loginRemaining = gauge(
      'sublet_provider_login_remaining_seconds',
      "Life left in this replica's login. +Inf if it never expires.",
      'provider',
    );
    this.loginTtl = gauge(
      'sublet_provider_login_ttl_seconds',
      "Life that this replica's login had when it was new.",
      'provider',
    );
    this.reloadSuccessful = gauge(
      'sublet_config_last_reload_successful',
      '0 while the configuration on disk is refused and an older one is in use.',
    );
    this.reloads = counter('sublet_config_reloads_total', 'Attempts to reload the configuration.', 'result');
    this.auditFailures = counter(
      'sublet_audit_failures_total',
      'Audit events that could not be written, and went to the log.',
    );
    this.unknownFormats = counter(
      'sublet_unknown_format_reads_total',
      'Times that this replica met a record of a format that it cannot read, and left it untouched.',
    );

    collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 50 });
    for (const name of MISNAMED) registry.removeSingleMetric(name);
  }
}
