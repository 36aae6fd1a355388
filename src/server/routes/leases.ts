import { FormatQuery, ReasonQuery } from '../../api/fields.ts';
import { Lease, OpenedLease, OpenHeaders, OpenRequest } from '../../api/leases.ts';
import { isFinal } from '../../leases/model/lease.ts';
import { principalOf } from '../access.ts';
import type { App, Services } from '../services.ts';
import { leaseView } from '../views.ts';
import { LeaseParams, RunParams } from './params.ts';
import { sendShellExports } from './shell-format.ts';

export function registerLeaseRoutes(app: App, { broker }: Services): void {
  app.post('/v1/runs/:id/leases', {
    schema: {
      operationId: 'openLease',
      summary: 'Open a lease, and get its secret',
      params: RunParams,
      querystring: FormatQuery,
      headers: OpenHeaders,
      body: OpenRequest,
      response: { 201: OpenedLease },
    },
    async handler(request, reply) {
      const opened = await broker.openLease(principalOf(request, 'run'), request.params.id, {
        role: request.body.role,
        params: request.body.params ?? {},
        idempotencyKey: request.headers['idempotency-key'],
        isJoined: request.headers['sublet-joined'] === 'true',
        isCallerGone: () => reply.raw.destroyed,
      });
      if (request.query.format === 'shell')
        return sendShellExports(reply, { SUBLET_LEASE_ID: opened.lease.id, ...opened.secret.env });
      return reply.code(201).send(Object.assign(leaseView(opened), opened.secret));
    },
  });

  app.post('/v1/leases/:id/renew', {
    schema: {
      operationId: 'renewLease',
      summary: 'Renew a lease if a renewal is due',
      description: 'The broker renews leases by itself too. The request counts as a heartbeat of the run.',
      params: LeaseParams,
      response: { 200: Lease },
    },
    handler: async (request) =>
      leaseView(await broker.renewLease(principalOf(request, 'run'), request.params.id)),
  });

  app.delete('/v1/leases/:id', {
    schema: {
      operationId: 'closeLease',
      summary: 'Close a lease and revoke its credential',
      description: 'Answers 200 once the lease is final, and 202 while the revocation goes on.',
      params: LeaseParams,
      querystring: ReasonQuery,
      response: { 200: Lease, 202: Lease },
    },
    async handler(request, reply) {
      const principal = principalOf(request, 'run', 'operator');
      const status = await broker.closeLease(principal, request.params.id, request.query.reason);
      return reply.code(isFinal(status.lease) ? 200 : 202).send(leaseView(status));
    },
  });

  app.get('/v1/leases/:id', {
    schema: {
      operationId: 'getLease',
      summary: 'Get a lease, without its secret',
      params: LeaseParams,
      response: { 200: Lease },
    },
    handler: async (request) =>
      leaseView(await broker.getLease(principalOf(request, 'run', 'operator'), request.params.id)),
  });
}
