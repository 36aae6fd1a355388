import type { AddressInfo } from 'node:net';
import { createAuthenticator } from '../identity/authenticator.ts';
import { compileRules } from '../identity/rules.ts';
import { createWebhookReader } from '../identity/webhooks.ts';
import { Broker } from '../leases/broker.ts';
import type { Log } from '../leases/ports/observer.ts';
import { within } from '../leases/support/waiting.ts';
import { buildApp } from '../server/app.ts';
import type { App } from '../server/services.ts';
import type { Backend } from '../store/backend.ts';
import { createSecrets, systemEntropy } from '../store/sealing.ts';
import { createEventLog } from '../telemetry/event-log.ts';
import { Metrics } from '../telemetry/metrics.ts';
import { openBackend, StartError } from './backend.ts';
import { DEFAULT_LISTEN, parseEndpoint } from './config/addresses.ts';
import type { ResolvedConfig } from './config/resolve.ts';
import { configWarnings } from './config/warnings.ts';
import { policyOf } from './policy.ts';
import { createProviders, type Providers, stopProviders } from './providers.ts';

/** Beyond an open's wait. A client that has not finished sending its request by then is cut off. */
const CLOSE_SLACK_MS = 5_000;

export interface Daemon {
  /** The URL that it listens on. */
  readonly address: string;
  /** Finishes the mints in flight and revokes nothing: runs live on through a restart. */
  stop(): Promise<void>;
}

async function assemble(
  config: ResolvedConfig,
  backend: Backend,
  providers: Providers,
  log: Log,
  version: string,
): Promise<[Broker, App]> {
  const policy = policyOf(config, providers);
  const metrics = new Metrics(policy.roles.keys());
  const logEvent = createEventLog(log);
  const broker = new Broker({
    store: backend.store,
    clock: backend.clock,
    entropy: systemEntropy,
    secrets: createSecrets(config.sealingKeys),
    policy,
    observe(event) {
      metrics.observe(event);
      logEvent(event);
    },
  });
  const services = {
    broker,
    log,
    authenticator: createAuthenticator(config.identities, config.issuers),
    readWebhook: createWebhookReader(config.issuers),
    isOperator: compileRules(config.file.operators ?? []),
    version,
    metrics: {
      contentType: metrics.contentType,
      render: () => metrics.render(broker.census()),
      countRequest: (method: string, route: string, status: number) =>
        metrics.countRequest(method, route, status),
    },
    pingStore: () => backend.ping(),
  };
  return [broker, await buildApp(services, config.tls)];
}

async function listen(app: App, config: ResolvedConfig): Promise<string> {
  const wanted = config.file.listen ?? DEFAULT_LISTEN;
  const { host, port } = parseEndpoint(wanted);
  await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'another program is using it' : error.code;
    throw new StartError(`Cannot listen on ${wanted} (${cause}). Choose another address to listen on.`);
  });
  const bound = app.server.address() as AddressInfo;
  return `${config.tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${bound.port}`;
}

export async function startDaemon(config: ResolvedConfig, log: Log, version: string): Promise<Daemon> {
  const { backend, warnings } = await openBackend(config, log);
  for (const warning of [...configWarnings(config), ...warnings])
    log.warn({ detail: warning }, 'unsafe for production');
  const providers = await createProviders(config, backend.clock, log);
  const [broker, app] = await assemble(config, backend, providers, log, version);
  const address = await listen(app, config).catch(async (error: unknown) => {
    await Promise.all([backend.close(), stopProviders(providers)]);
    throw error;
  });

  // Only now: a replica that clients cannot reach must not judge them silent.
  broker.startTakingHeartbeats();
  for (const provider of providers.values()) provider.start?.();
  backend.startWakeUps(broker.wakeUp);
  log.info({ address, version }, 'listening');

  return {
    address,
    async stop() {
      log.info({}, 'stopping');
      broker.stopTakingHeartbeats();
      await within(backend.clock, config.limits.openWaitMs + CLOSE_SLACK_MS, app.close());
      app.server.closeAllConnections();
      // Wake-ups go on meanwhile, because a guard must be renewed for as long as a mint is under it.
      await broker.finishOpens();
      await backend.stopWakeUps();
      await broker.drain();
      await Promise.all([backend.close(), stopProviders(providers)]);
      log.info({}, 'stopped');
    },
  };
}
