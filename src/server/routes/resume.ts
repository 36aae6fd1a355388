// The routes with which a run survives a loss of the store's data.
import { ResumeReply, ResumeRequest, TicketList, TicketsRequest } from '../../api/resume.ts';
import { bearerTokenOf, principalOf } from '../access.ts';
import type { App, Services } from '../services.ts';
import { ticketView } from '../views.ts';
import { RunParams } from './params.ts';

/** A ticket holds its run's claims and labels, so one ticket can exceed the usual limit on a body. */
const MAX_RESUME_BYTES = 256 * 1024;

export function registerResumeRoutes(app: App, { broker }: Services): void {
  app.post('/v1/runs/:id/tickets', {
    schema: {
      operationId: 'getTickets',
      summary: "Get new resume tickets for a run's active leases",
      params: RunParams,
      body: TicketsRequest,
      response: { 200: TicketList },
    },
    async handler(request) {
      const tickets = await broker.issueTickets(
        principalOf(request, 'run'),
        request.params.id,
        request.body.ids,
      );
      return { items: tickets.map((ticket) => Object.assign(ticketView(ticket), { id: ticket.id })) };
    },
  });

  app.post('/v1/runs/self/resume', {
    bodyLimit: MAX_RESUME_BYTES,
    schema: {
      operationId: 'resumeRun',
      summary: 'Bring back a run and leases that the store has lost',
      description: 'Only adds records, and is safe to repeat. Answers 401 if no ticket belongs to the token.',
      body: ResumeRequest,
      response: { 200: ResumeReply },
    },
    handler: async (request) => ({
      items: await broker.resumeRun(bearerTokenOf(request), request.body.tickets),
    }),
  });
}
