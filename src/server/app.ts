import { randomUUID } from 'node:crypto';
import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import { errorCodes, fastify, type FastifyServerOptions } from 'fastify';
import type { TlsKeyPair } from '../util/network.ts';
import { enforceRouteTable } from './access.ts';
import { registerConsoleRoutes } from './console.ts';
import { answerError, recordDenial } from './error-handler.ts';
import { registerOpenApi } from './openapi.ts';
import { answerClientError, MAX_BODY_BYTES, MAX_HEADER_BYTES, problem, sendProblem } from './problems.ts';
import { publicPathOf } from './route-table.ts';
import { registerHealthRoutes, registerMetricsRoute } from './routes/health.ts';
import { registerIntrospectRoute } from './routes/introspect.ts';
import { registerLeaseRoutes } from './routes/leases.ts';
import { registerOperatorActionRoutes } from './routes/operator-actions.ts';
import { registerOperatorListRoutes } from './routes/operator-lists.ts';
import { registerRolesRoute } from './routes/roles.ts';
import { registerRunRoutes } from './routes/runs.ts';
import { registerWebhookRoute } from './routes/webhooks.ts';
import type { App, Services } from './services.ts';

/** Accepts an empty body of any content type, because many HTTP clients name a content type even with no body. */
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

/** Once the server has begun to stop, refuses new requests, and closes each connection after its reply. */
function refuseWhileStopping(app: App): void {
  let isStopping = false;
  app.addHook('preClose', async () => void (isStopping = true));
  app.addHook('onRequest', (_request, reply, done) => {
    if (isStopping) sendProblem(reply, problem('shutting_down', 'This replica is stopping. Try again.'));
    else done();
  });
  app.addHook('onSend', (_request, reply, _payload, done) => {
    if (isStopping) reply.header('connection', 'close');
    done();
  });
}

function addReplyHook(app: App, services: Services): void {
  const apiPaths = new Map<string, string>();
  app.addHook('onRoute', ({ url }) => {
    if (url.startsWith('/v1/')) apiPaths.set(url, publicPathOf(url));
  });
  app.addHook('onSend', ({ method, routeOptions: { url } }, reply, _payload, done) => {
    const apiPath = url && apiPaths.get(url);
    if (apiPath) services.metrics.countRequest(method, apiPath, reply.statusCode);
    // The audit is written before the reply is sent, so no secret leaves without an audit line.
    services.flushAudit();
    reply.header('cache-control', 'no-store');
    done();
  });
}

function createApp(services: Services, tls?: TlsKeyPair): App {
  const options: FastifyServerOptions = {
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: 30_000,
    // Load balancers usually keep idle connections for 60 s. A shorter time here would have them reuse closed ones.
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
    await recordDenial(services, error, request);
    return answerError(services.log, error, reply);
  });
  app.setNotFoundHandler((_request, reply) =>
    sendProblem(reply, problem('not_found', 'No route has this method and path. /openapi.json lists them.')),
  );
  refuseWhileStopping(app);
  enforceRouteTable(app, services);
  addReplyHook(app, services);
  return app;
}

/** Builds the server for `metrics_listen`, which has only the metrics and the health checks. Call `listen` to start it. */
export function buildMetricsApp(services: Services): App {
  const app = createApp(services);
  registerHealthRoutes(app, services);
  registerMetricsRoute(app, services);
  return app;
}

/** Builds the server for the API and the console. Call `listen` to start it. */
export async function buildApp(
  services: Services,
  { tls, servesMetrics }: { tls: TlsKeyPair | undefined; servesMetrics: boolean },
): Promise<App> {
  const app = createApp(services, tls);
  acceptEmptyBodies(app);
  await registerOpenApi(app, services.version);

  registerHealthRoutes(app, services);
  if (servesMetrics) registerMetricsRoute(app, services);
  registerConsoleRoutes(app);
  registerOperatorListRoutes(app, services);
  registerOperatorActionRoutes(app, services);
  registerRunRoutes(app, services);
  registerLeaseRoutes(app, services);
  registerRolesRoute(app, services);
  await app.register(async (scope: App) => registerWebhookRoute(scope, services));
  await app.register(async (scope: App) => registerIntrospectRoute(scope, services));
  await app.ready();
  return app;
}
