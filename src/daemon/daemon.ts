import type { AddressInfo } from 'node:net';
import { dirname, resolve } from 'node:path';
import { Broker } from '../leases/broker.ts';
import { BrokerError } from '../leases/ports/errors.ts';
import type { BrokerEvent, Log, Observer } from '../leases/ports/observer.ts';
import { within } from '../leases/replica/waiting.ts';
import { buildApp, buildMetricsApp } from '../server/app.ts';
import type { App, Services } from '../server/services.ts';
import type { Backend } from '../store/backend.ts';
import { createSealer, systemEntropy } from '../store/sealing.ts';
import { Audit } from '../telemetry/audit.ts';
import { createEventLog } from '../telemetry/event-log.ts';
import { Metrics } from '../telemetry/metrics.ts';
import { Batch } from '../telemetry/output.ts';
import { openBackend, StartError } from './backend.ts';
import { DEFAULT_LISTEN, parseEndpoint } from '../config/addresses.ts';
import type { ResolvedConfig } from '../config/resolve.ts';
import { configWarnings } from '../config/warnings.ts';
import { fingerprintOf, watchConfig } from '../config/watch.ts';
import { LiveConfig } from './live-config.ts';
import { Reloader, reportStranded } from './reload.ts';

/** Beyond an open's wait. A client that has not finished sending its request by then is cut off. */
const CLOSE_SLACK_MS = 5_000;

export interface DaemonOptions {
  readonly log: Log;
  readonly version: string;
  /** Reads the configuration anew. Without it, nothing is reloaded. */
  readonly load?: () => ResolvedConfig;
}

export interface Daemon {
  /** The URL that it listens on. */
  readonly address: string;
  /** Reads the configuration again, and opens the audit file again. */
  reload(): Promise<void>;
  /** Finishes the mints in flight and revokes nothing: runs live on through a restart. */
  stop(): Promise<void>;
}

interface Parts extends DaemonOptions {
  readonly audit: Audit;
  readonly backend: Backend;
  readonly broker: Broker;
  readonly live: LiveConfig;
  readonly metrics: Metrics;
  readonly observe: Observer;
}

function servicesOf({ audit, backend, broker, live, metrics, observe, log, version }: Parts): Services {
  const isConfigured = (provider: string): boolean => live.isConfigured(provider);
  return {
    broker,
    observe,
    log,
    version,
    authenticator: { authenticate: (token) => live.applied.authenticator.authenticate(token) },
    readWebhook: (...delivery) => live.applied.readWebhook(...delivery),
    isOperator: (caller) => live.applied.isOperator(caller),
    faultOfBlock: (callers) => live.faultOfBlock(callers),
    metrics: {
      contentType: metrics.contentType,
      render: () => metrics.render({ stats: broker.operator.stats(), health: live.health(), isConfigured }),
      countRequest: (method, route, status) => metrics.countRequest(method, route, status),
    },
    flushAudit: () => audit.flush(),
    pingStore: () => backend.ping(),
  };
}

function openAudit({ file, document }: ResolvedConfig, log: Log, metrics: Metrics): Audit {
  const { audit = 'stdout' } = file;
  const target = typeof audit === 'string' ? audit : { file: resolve(dirname(document.file), audit.file) };
  try {
    return new Audit(target, log, () => metrics.countAuditFailure());
  } catch (error) {
    const { path, code } = error as NodeJS.ErrnoException;
    throw new StartError(
      `Cannot open the audit file ${path} (${code}). Make its folder, and let the broker write there.`,
    );
  }
}

async function listen(app: App, wanted: string, scheme: string): Promise<string> {
  const { host, port } = parseEndpoint(wanted);
  await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'another program is using it' : error.code;
    throw new StartError(`Cannot listen on ${wanted} (${cause}). Choose another address to listen on.`);
  });
  const bound = app.server.address() as AddressInfo;
  return `${scheme}://${host.includes(':') ? `[${host}]` : host}:${bound.port}`;
}

/** `closers` gets what has to be let go of, also if the start fails halfway. */
async function start(
  config: ResolvedConfig,
  options: DaemonOptions,
  closers: (() => unknown)[],
): Promise<Daemon> {
  const { log, version, load } = options;
  const { tls, file } = config;
  const fingerprint = load && (await fingerprintOf(config));
  const metrics = new Metrics();
  const audit = openAudit(config, log, metrics);
  closers.push(() => audit.close());
  const { backend, warnings } = await openBackend(config, log);
  closers.push(() => backend.close());
  for (const warning of [...configWarnings(config), ...warnings])
    log.warn({ detail: warning }, 'unsafe for production');
  const { store, clock } = backend;
  const live = await LiveConfig.create(config, { metrics, clock, log });
  closers.push(() => live.stop());

  const logEvent = createEventLog(log);
  // Only the audit has to come ahead of a reply.
  const afterReplies = new Batch<BrokerEvent>((events) => {
    for (const event of events) {
      metrics.observe(event);
      logEvent(event);
    }
  });
  closers.push(afterReplies.flush);
  const observe: Observer = (event) => {
    audit.observe(event);
    afterReplies.write(event);
  };
  const sealer = createSealer(config.sealingKeys);
  const broker = new Broker({ store, clock, entropy: systemEntropy, sealer, policy: live.policy, observe });
  const services = servicesOf({ ...options, audit, backend, broker, live, metrics, observe });

  let isServing = false;
  let metricsAddress: string | undefined;
  if (file.metrics_listen !== undefined) {
    const metricsApp = buildMetricsApp({
      ...services,
      // This listener outlasts the API's on both sides, and its readiness is the API's.
      pingStore: () =>
        isServing
          ? backend.ping()
          : Promise.reject(new BrokerError('shutting_down', 'This replica is starting or stopping.')),
    });
    metricsAddress = await listen(metricsApp, file.metrics_listen, 'http');
    closers.push(() => metricsApp.server.close().closeAllConnections());
  }
  const app = await buildApp(services, { tls, servesMetrics: metricsAddress === undefined });
  const address = await listen(app, file.listen ?? DEFAULT_LISTEN, tls ? 'https' : 'http');

  // Only now: a replica that clients cannot reach must not judge them silent.
  broker.startTakingHeartbeats();
  isServing = true;
  live.start();
  backend.startWakeUps(broker.wakeUp);
  const reloading = { live, operator: broker.operator, metrics, log };
  const reloader = load && new Reloader(reloading, load);
  const stopWatching =
    reloader &&
    watchConfig(
      () => live.applied.config,
      fingerprint ?? '',
      () => reloader.reload(),
    );
  await reportStranded(reloading);
  log.info({ address, metrics_address: metricsAddress, version }, 'listening');

  return {
    address,
    async reload() {
      audit.reopen();
      await reloader?.reload();
    },
    async stop() {
      log.info({}, 'stopping');
      isServing = false;
      stopWatching?.();
      reloader?.stop();
      broker.stopTakingHeartbeats();
      await within(clock, live.policy.limits.openWaitMs + CLOSE_SLACK_MS, app.close());
      app.server.closeAllConnections();
      // Wake-ups go on meanwhile, because a guard must be renewed for as long as a mint is under it.
      await broker.finishOpens();
      await backend.stopWakeUps();
      await broker.drain();
      await closeAll(closers);
      log.info({}, 'stopped');
    },
  };
}

async function closeAll(closers: readonly (() => unknown)[]): Promise<void> {
  for (const close of closers.toReversed()) await close();
}

export function startDaemon(config: ResolvedConfig, options: DaemonOptions): Promise<Daemon> {
  const closers: (() => unknown)[] = [];
  return start(config, options, closers).catch(async (error: unknown) => {
    await closeAll(closers);
    throw error;
  });
}
