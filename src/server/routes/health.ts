import { Type } from 'typebox';
import type { App, Services } from '../services.ts';

const Ok = Type.Object({ status: Type.Literal('ok') }, { description: 'All is well.' });

export function registerHealthRoutes(app: App, services: Services): void {
  app.get('/healthz', {
    schema: { operationId: 'health', summary: 'The process answers', response: { 200: Ok } },
    handler: async () => ({ status: 'ok' as const }),
  });

  app.get('/readyz', {
    schema: {
      operationId: 'ready',
      summary: 'The store answers. Providers do not count',
      response: { 200: Ok },
    },
    async handler() {
      await services.pingStore();
      return { status: 'ok' as const };
    },
  });
}

export function registerMetricsRoute(app: App, services: Services): void {
  app.get('/metrics', {
    schema: {
      operationId: 'metrics',
      summary: 'Metrics for Prometheus',
      produces: ['text/plain'],
      response: { 200: Type.String({ description: "Prometheus's text format." }) },
    },
    handler: async (_request, reply) =>
      reply.type(services.metrics.contentType).send(await services.metrics.render()),
  });
}
