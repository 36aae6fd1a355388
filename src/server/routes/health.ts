import { Type } from 'typebox';
import type { App, Services } from '../services.ts';

const Ok = Type.Object({ status: Type.Literal('ok') }, { description: 'The check passed.' });

export function registerHealthRoutes(app: App, services: Services): void {
  app.get('/healthz', {
    schema: { operationId: 'health', summary: 'Check that the process is running', response: { 200: Ok } },
    handler: async () => ({ status: 'ok' as const }),
  });

  app.get('/readyz', {
    schema: {
      operationId: 'ready',
      summary: 'Check that the replica can serve requests',
      description: 'Succeeds if the store answers. A provider that is down does not fail this check.',
      response: { 200: Ok },
    },
    async handler() {
      await services.checkReady();
      return { status: 'ok' as const };
    },
  });
}

export function registerMetricsRoute(app: App, services: Services): void {
  app.get('/metrics', {
    schema: {
      operationId: 'metrics',
      summary: 'Get the metrics for Prometheus',
      produces: ['text/plain'],
      response: { 200: Type.String({ description: "Prometheus's text format." }) },
    },
    handler: async (_request, reply) =>
      reply.type(services.metrics.contentType).send(await services.metrics.render()),
  });
}
