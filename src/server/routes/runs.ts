import { FormatQuery, ReasonQuery } from '../../api/fields.ts';
import { BeginRequest, BegunRun, Heartbeat, NarrowedToken, NarrowRequest, Receipt } from '../../api/runs.ts';
import type { Doors } from '../auth.ts';
import type { App, Services } from '../services.ts';
import { sendExports } from '../shell.ts';
import { heartbeatView, receiptView, runView } from '../views.ts';
import { RunParams, withReason } from './shared.ts';

export function registerRunRoutes(app: App, { broker }: Services, doors: Doors): void {
  app.post('/v1/runs', {
    config: { door: doors.identity, makesWork: true },
    schema: {
      operationId: 'beginRun',
      summary: 'Begin a run',
      querystring: FormatQuery,
      body: BeginRequest,
      response: { 201: BegunRun },
    },
    // Every field is optional, so the body is too.
    preValidation: async (request) => {
      if (request.body === undefined) request.body = {};
    },
    async handler(request, reply) {
      const { heartbeat_timeout_seconds: seconds, roles, labels } = request.body;
      const heartbeatTimeoutMs = seconds === undefined ? undefined : Math.round(seconds * 1000);
      const { run, token } = await broker.beginRun(doors.identity.who(request), {
        heartbeatTimeoutMs,
        roles,
        labels,
      });
      if (request.query.format === 'shell')
        return sendExports(reply, { SUBLET_RUN_ID: run.id, SUBLET_RUN_TOKEN: token });
      return reply.code(201).send(Object.assign(runView(run), { token }));
    },
  });

  app.post('/v1/runs/:id/heartbeat', {
    config: { door: doors.liveRun },
    schema: {
      operationId: 'heartbeat',
      summary: 'Keep a run alive',
      params: RunParams,
      response: { 200: Heartbeat },
    },
    async handler(request) {
      const access = doors.liveRun.who(request);
      return heartbeatView(access.run, await broker.heartbeat(access, request.params.id));
    },
  });

  app.post('/v1/runs/:id/tokens', {
    config: { door: doors.run },
    schema: {
      operationId: 'narrowToken',
      summary: 'Get a token for the same run that opens fewer roles',
      params: RunParams,
      body: NarrowRequest,
      response: { 201: NarrowedToken },
    },
    handler: async (request, reply) =>
      reply.code(201).send({
        token: await broker.narrowToken(doors.run.who(request), request.params.id, request.body.roles),
      }),
  });

  app.delete('/v1/runs/:id', {
    config: { door: doors.runOrOperator },
    schema: {
      operationId: 'endRun',
      summary: 'End a run: 200 once every lease is final, 202 while revocation goes on',
      params: RunParams,
      querystring: ReasonQuery,
      response: { 200: Receipt, 202: Receipt },
    },
    async handler(request, reply) {
      const receipt = await broker.endRun(
        withReason(doors.runOrOperator.who(request), request.query.reason),
        request.params.id,
      );
      return reply.code(receipt.run.state === 'ended' ? 200 : 202).send(receiptView(receipt));
    },
  });

  app.get('/v1/runs/:id', {
    config: { door: doors.runOrOperator },
    schema: {
      operationId: 'getRun',
      summary: "Get a run's receipt",
      params: RunParams,
      response: { 200: Receipt },
    },
    handler: async (request) =>
      receiptView(await broker.receipt(doors.runOrOperator.who(request), request.params.id)),
  });
}
