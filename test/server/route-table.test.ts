import { fastify } from 'fastify';
import { expect, it } from 'vitest';
import { enforceRouteTable } from '../../src/server/access.ts';

it('a route that has no entry in the route table stops the start', () => {
  const app: any = fastify();
  enforceRouteTable(app, {} as any);
  app.get('/healthz', () => 'ok');
  expect(() => app.post('/healthz', () => 'ok')).toThrow('POST /healthz has no entry in the route table');
});
