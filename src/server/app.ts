import { randomUUID } from 'node:crypto';
import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import { errorCodes, fastify, type FastifyReply, type FastifyServerOptions } from 'fastify';
import { BrokerError, causeOf, DeniedError, framesOf } from '../leases/ports/errors.ts';
import type { Caller } from '../leases/model/run.ts';
import type { Log, LogFields } from '../leases/ports/observer.ts';
import type { Actor } from '../leases/reach.ts';
import { createDoors, type Door } from './auth.ts';
import { registerConsoleRoutes } from './console.ts';
import { denialEventOf } from './denials.ts';
import { registerOpenApi } from './openapi.ts';
import {
  answerClientError,
  MAX_BODY_BYTES,
  MAX_HEADER_BYTES,
  problem,
  problemOf,
  sendProblem,
} from './problems.ts';
import { registerHealthRoutes, registerMetricsRoute } from './routes/health.ts';
import { registerInterventionRoutes } from './routes/interventions.ts';
import { registerIntrospectRoute } from './routes/introspect.ts';
import { registerLeaseRoutes } from './routes/leases.ts';
import { registerListRoutes } from './routes/lists.ts';
import { registerPolicyRoutes } from './routes/policy.ts';
import { registerRunRoutes } from './routes/runs.ts';
import { registerWebhookRoute } from './routes/webhooks.ts';
import type { App, Services } from './services.ts';
import { NewWorkThrottle } from './new-work-throttle.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Who may call the route. Absent for the few that are open to all. */
    door?: Door<Actor | Caller>;
    /** It begins something new, and so gives way to routes that keep up or end what exists. */
    makesWork?: boolean;
  }
}

export interface TlsMaterial {
  readonly cert: string;
  readonly key: string;
}

function denialFields(error: unknown): LogFields {
  if (!(error instanceof DeniedError)) return {};
  const { caller, role, causes } = error.denial;
  return { identity: caller.identity, job: caller.job?.name, role, failed_conditions: causes.join('; ') };
}

/** Logs the route's pattern and never the URL, which a caller may have put a token into. */
function answerError(log: Log, error: unknown, reply: FastifyReply): FastifyReply {
  const { id, method, routeOptions, ip } = reply.request;
  const request = { request_id: id, method, route: routeOptions.url, client: ip };
  const known = problemOf(error);
  if (!known) log.error({ ...request, cause: causeOf(error), stack: framesOf(error) }, 'request crashed');
  // The metrics count these, and a line for each would add to an overload.
  else if (known.code !== 'open_in_progress' && known.code !== 'overloaded')
    log.info(
      { ...request, code: known.code, detail: known.detail, ...denialFields(error) },
      'request refused',
    );
  return sendProblem(
    reply,
    known ?? problem('internal_error', "The broker hit a fault. Its log has the request's id."),
    error instanceof BrokerError ? error.details.retryAfterMs : undefined,
  );
}

/** Many HTTP clients name a content type even when they send no body. */
function acceptEmptyBodies(app: App): void {
  const parseJson = app.getDefaultJsonParser('error', 'error');
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<string>('application/json', { parseAs: 'string' }, (request, body, done) => {
    if (body === '') done(null, undefined);
    else void parseJson(request, body, done);
  });
  app.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, (_request, body, done) => {
    done(body.length === 0 ? null : new errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE(), undefined);
  });
}

function addHooks(app: App, services: Services): void {
  const { metrics } = services;
  const turnstile = new NewWorkThrottle();
  const apiRoutes = new Map<string, string>();
  app.addHook('onRoute', ({ url }) => {
    if (url.startsWith('/v1/')) apiRoutes.set(url, url.replace(/:(\w+)/, '{$1}'));
  });
  let closing = false;
  app.addHook('preClose', async () => void (closing = true));
  app.addHook('onRequest', async (request, reply) => {
    if (closing) return sendProblem(reply, problem('shutting_down', 'This replica is stopping. Try again.'));
    const { door, makesWork } = request.routeOptions.config;
    if (makesWork) await turnstile.enter();
    return door?.onRequest(request);
  });
  app.addHook('onSend', ({ method, routeOptions: { url } }, reply, _payload, done) => {
    const route = url && apiRoutes.get(url);
    if (route) metrics.countRequest(method, route, reply.statusCode);
    // What a reply tells of, a secret above all, is on record before it leaves.
    services.flushAudit();
    reply.header('cache-control', 'no-store');
    // A connection that is kept alive would hold up the stop.
    if (closing) reply.header('connection', 'close');
    done();
  });
}

function createApp(services: Services, tls?: TlsMaterial): App {
  const options: FastifyServerOptions = {
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: 30_000,
    // Longer than the usual 60 s of a load balancer, which would otherwise reuse a closed connection.
    keepAliveTimeout: 72_000,
    return503OnClosing: false,
    genReqId: () => randomUUID().replaceAll('-', ''),
    ajv: { customOptions: { removeAdditional: false, coerceTypes: false, allowUnionTypes: true } },
    clientErrorHandler: answerClientError,
    frameworkErrors: (error, _request, reply) => void answerError(services.log, error, reply),
  };
  const app = fastify({
    ...options,
    ...(tls
      ? { https: { ...tls, maxHeaderSize: MAX_HEADER_BYTES } }
      : { http: { maxHeaderSize: MAX_HEADER_BYTES } }),
  }).withTypeProvider<TypeBoxTypeProvider>() as App;

  app.setErrorHandler(async (error, request, reply) => {
    const denial = denialEventOf(error, request);
    if (denial) services.observe(denial);
    // If this fails, the log still has the denial.
    if (error instanceof DeniedError)
      await services.broker.keepDenial(request.id, error.denial).catch(() => undefined);
    return answerError(services.log, error, reply);
  });
  app.setNotFoundHandler((_request, reply) =>
    sendProblem(reply, problem('not_found', 'No route has this method and path. /openapi.json lists them.')),
  );
  addHooks(app, services);
  return app;
}

/** A server for metrics and probes alone. It does not listen yet. */
export function buildMetricsApp(services: Services): App {
  const app = createApp(services);
  registerHealthRoutes(app, services);
  registerMetricsRoute(app, services);
  return app;
}

/** Builds the server. It does not listen yet. */
export async function buildApp(
  services: Services,
  { tls, servesMetrics }: { tls: TlsMaterial | undefined; servesMetrics: boolean },
): Promise<App> {
  const app = createApp(services, tls);
  acceptEmptyBodies(app);
  await registerOpenApi(app, services.version);

  const doors = createDoors(services);
  registerHealthRoutes(app, services);
  if (servesMetrics) registerMetricsRoute(app, services);
  registerConsoleRoutes(app);
  registerListRoutes(app, services, doors);
  registerInterventionRoutes(app, services, doors);
  registerRunRoutes(app, services, doors);
  registerLeaseRoutes(app, services, doors);
  registerPolicyRoutes(app, services, doors);
  await app.register(async (scope: App) => registerWebhookRoute(scope, services));
  await app.register(async (scope: App) => registerIntrospectRoute(scope, services, doors));
  await app.ready();
  return app;
}
