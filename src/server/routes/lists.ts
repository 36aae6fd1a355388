import { LeasePage, LeaseQuery } from '../../api/leases.ts';
import { Summary } from '../../api/operator.ts';
import { RunPage, RunQuery } from '../../api/runs.ts';
import { BrokerError } from '../../leases/ports/errors.ts';
import type { HolderFilter, PageQuery } from '../../leases/operator/queries.ts';
import type { Doors } from '../auth.ts';
import type { App, Services } from '../services.ts';
import { leaseView, runView, summaryView } from '../views.ts';

const DEFAULT_PAGE_SIZE = 100;

type Pairs = string | string[] | undefined;

function mappingOf(parameter: string, pairs: Pairs): Record<string, string> | undefined {
  if (pairs === undefined) return undefined;
  const entries = [pairs].flat().map((pair) => pair.split(/=(.*)/s, 2) as [string, string]);
  const mapping = Object.fromEntries(entries);
  if (Object.keys(mapping).length === entries.length) return mapping;
  throw new BrokerError('invalid_request', `${parameter} has one name twice. Give each name one value.`);
}

function selectionOf(query: {
  identity?: string;
  claim?: Pairs;
  label?: Pairs;
  cursor?: string;
  limit?: string;
}): HolderFilter & PageQuery {
  return {
    identity: query.identity,
    claims: mappingOf('claim', query.claim),
    labels: mappingOf('label', query.label),
    cursor: query.cursor,
    limit: Number(query.limit ?? DEFAULT_PAGE_SIZE),
  };
}

export function registerListRoutes(app: App, { broker: { operator: desk } }: Services, doors: Doors): void {
  const config = { door: doors.operator };

  app.get('/v1/summary', {
    config,
    schema: {
      operationId: 'getSummary',
      summary: 'Count runs and leases by state',
      response: { 200: Summary },
    },
    handler: async () => summaryView(await desk.stats()),
  });

  app.get('/v1/runs', {
    config,
    schema: {
      operationId: 'listRuns',
      summary: 'List runs',
      querystring: RunQuery,
      response: { 200: RunPage },
    },
    async handler({ query }) {
      const page = await desk.listRuns({ ...selectionOf(query), state: query.state, role: query.role });
      return { items: page.items.map(runView), next_cursor: page.nextCursor };
    },
  });

  app.get('/v1/leases', {
    config,
    schema: {
      operationId: 'listLeases',
      summary: 'List leases',
      querystring: LeaseQuery,
      response: { 200: LeasePage },
    },
    async handler({ query }) {
      const { state, role, run_id: runId, find: name } = query;
      const page = await desk.listLeases({ ...selectionOf(query), state, role, runId, name });
      return { items: page.items.map(leaseView), next_cursor: page.nextCursor };
    },
  });
}
