import { FormatQuery, ReasonQuery } from '../../api/fields.ts';
import { Lease, OpenedLease, OpenHeaders, OpenRequest } from '../../api/leases.ts';
import { isFinal } from '../../leases/model/lease.ts';
import type { Doors } from '../auth.ts';
import type { App, Services } from '../services.ts';
import { sendExports } from '../shell.ts';
import { leaseView } from '../views.ts';
import { LeaseParams, RunParams, withReason } from './shared.ts';

export function registerLeaseRoutes(app: App, { broker }: Services, doors: Doors): void {
  app.post('/v1/runs/:id/leases', {
    config: { door: doors.liveRun, makesWork: true },
    schema: {
      operationId: 'openLease',
      summary: 'Open a lease',
      params: RunParams,
      querystring: FormatQuery,
      headers: OpenHeaders,
      body: OpenRequest,
      response: { 201: OpenedLease },
    },
    async handler(request, reply) {
      const opened = await broker.openLease(doors.liveRun.who(request), request.params.id, {
        role: request.body.role,
        params: request.body.params ?? {},
        idempotencyKey: request.headers['idempotency-key'],
        isJoined: request.headers['sublet-joined'] === 'true',
        callerGone: () => reply.raw.destroyed,
      });
      if (request.query.format === 'shell')
        return sendExports(reply, { SUBLET_LEASE_ID: opened.lease.id, ...opened.secret.env });
      return reply.code(201).send(Object.assign(leaseView(opened), opened.secret));
    },
  });

  app.post('/v1/leases/:id/renew', {
    config: { door: doors.run },
    schema: {
      operationId: 'renewLease',
      summary: 'Renew a lease if that is due. Counts as a heartbeat',
      params: LeaseParams,
      response: { 200: Lease },
    },
    handler: async (request) => leaseView(await broker.renewLease(doors.run.who(request), request.params.id)),
  });

  app.delete('/v1/leases/:id', {
    config: { door: doors.runOrOperator },
    schema: {
      operationId: 'closeLease',
      summary: 'Close a lease: 200 once it is final, 202 while revocation goes on',
      params: LeaseParams,
      querystring: ReasonQuery,
      response: { 200: Lease, 202: Lease },
    },
    async handler(request, reply) {
      const status = await broker.closeLease(
        withReason(doors.runOrOperator.who(request), request.query.reason),
        request.params.id,
      );
      return reply.code(isFinal(status.lease) ? 200 : 202).send(leaseView(status));
    },
  });

  app.get('/v1/leases/:id', {
    config: { door: doors.runOrOperator },
    schema: {
      operationId: 'getLease',
      summary: 'Get a lease',
      params: LeaseParams,
      response: { 200: Lease },
    },
    handler: async (request) =>
      leaseView(await broker.leaseStatus(doors.runOrOperator.who(request), request.params.id)),
  });
}
