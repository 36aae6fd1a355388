import { Type } from 'typebox';
import { ReasonQuery } from '../../api/fields.ts';
import { Lease, ReasonRequest } from '../../api/leases.ts';
import { Block, BlockList, BlockRequest, EndRunsRequest, NewBlock } from '../../api/operator.ts';
import { RunPage } from '../../api/runs.ts';
import { keyOf } from '../../identity/keys.ts';
import { BrokerError } from '../../leases/ports/errors.ts';
import { isFinal } from '../../leases/model/lease.ts';
import type { Doors } from '../auth.ts';
import type { App, Services } from '../services.ts';
import { blockView, leaseView, runView } from '../views.ts';
import { LeaseParams } from './shared.ts';

export function registerInterventionRoutes(app: App, services: Services, { operator: door }: Doors): void {
  const { operator: desk } = services.broker;
  const config = { door };

  app.post('/v1/runs/end', {
    config,
    schema: {
      operationId: 'endRuns',
      summary: 'End up to 100 of the active runs that match. Repeat with next_cursor',
      body: EndRunsRequest,
      response: { 200: RunPage },
    },
    async handler(request) {
      const { all, dry_run: dryRun = false, reason, cursor, ...filter } = request.body;
      const { identity, role, claims, labels } = filter;
      if (!all && !identity && !role && Object.keys({ ...claims, ...labels }).length === 0)
        throw new BrokerError('invalid_request', 'Give a filter, or say "all" to end every run.');
      const page = await desk.endRuns({ operator: door.who(request), reason }, filter, { cursor, dryRun });
      return { items: page.items.map(runView), next_cursor: page.nextCursor };
    },
  });

  app.post('/v1/leases/:id/retry', {
    config,
    schema: {
      operationId: 'retryLease',
      summary: 'Try a revocation again now: 200 if it worked, 202 if not',
      params: LeaseParams,
      body: ReasonRequest,
      response: { 200: Lease, 202: Lease },
    },
    async handler(request, reply) {
      const status = await desk.retryLease(
        { operator: door.who(request), ...request.body },
        request.params.id,
      );
      return reply.code(isFinal(status.lease) ? 200 : 202).send(leaseView(status));
    },
  });

  app.post('/v1/leases/:id/abandon', {
    config,
    schema: {
      operationId: 'abandonLease',
      summary: 'Give up on revoking a stuck lease',
      params: LeaseParams,
      body: ReasonRequest,
      response: { 200: Lease },
    },
    handler: async (request) =>
      leaseView(await desk.abandonLease({ operator: door.who(request), ...request.body }, request.params.id)),
  });

  app.post('/v1/blocks', {
    config,
    schema: {
      operationId: 'block',
      summary: "End some callers' runs, and refuse their new ones",
      body: BlockRequest,
      response: { 201: NewBlock },
    },
    async handler(request, reply) {
      const { identity, claims = {}, for_seconds: seconds, reason } = request.body;
      // A block with a slip in it would let an operator believe that the caller is cut off.
      const fault = services.faultOfBlock({ identity, claims });
      if (fault !== undefined) throw new BrokerError('invalid_request', fault);
      const key = keyOf(
        identity,
        ...Object.entries(claims)
          .map((claim) => JSON.stringify(claim))
          .toSorted(),
      );
      const { block, endedRuns } = await desk.block(
        { operator: door.who(request), reason },
        { key, callers: { identity, claims }, forMs: seconds && Math.round(seconds * 1000) },
      );
      return reply.code(201).send({ ...blockView(block), ended_runs: endedRuns });
    },
  });

  app.get('/v1/blocks', {
    config,
    schema: { operationId: 'listBlocks', summary: 'List the blocks in force', response: { 200: BlockList } },
    handler: async () => ({ items: (await desk.listBlocks()).map(blockView) }),
  });

  app.delete('/v1/blocks/:id', {
    config,
    schema: {
      operationId: 'unblock',
      summary: 'Lift a block',
      params: Type.Object({ id: Type.String({ description: "A block's id." }) }),
      querystring: ReasonQuery,
      response: { 200: Block },
    },
    handler: async (request) =>
      blockView(
        await desk.liftBlock(
          { operator: door.who(request), reason: request.query.reason },
          request.params.id,
        ),
      ),
  });
}
