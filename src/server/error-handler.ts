// What happens when a request fails: the audit and the log hear of the failure, and the caller gets a problem document.
import type { FastifyReply, FastifyRequest } from 'fastify';
import { BrokerError, causeOf, RoleDeniedError, framesOf, hasCode } from '../leases/ports/errors.ts';
import { DENIAL_CODES, type DenialCode, type Log, type LogFields } from '../leases/ports/observer.ts';
import { roleToOpen } from './access.ts';
import { problem, problemOf, sendProblem } from './problems.ts';
import { publicPathOf } from './route-table.ts';
import type { Services } from './services.ts';

/** Reports a denial to the audit and the metrics, and saves a refused role for `sublet policy explain`. */
export async function recordDenial(
  { observe, broker }: Services,
  error: unknown,
  request: FastifyRequest,
): Promise<void> {
  if (!hasCode(error, ...DENIAL_CODES)) return;
  const { principal } = request;
  const denial = error instanceof RoleDeniedError ? error.denial : undefined;
  observe({
    type: 'denial',
    code: error.code as DenialCode,
    requestId: request.id,
    route: `${request.method} ${publicPathOf(request.routeOptions.url ?? '')}`,
    caller: principal?.caller ?? null,
    runId: principal?.kind === 'run' ? principal.run.id : null,
    role: denial?.role ?? roleToOpen(request) ?? null,
    causes: denial?.causes ?? [error.message],
  });
  // If the save fails, the log still has the denial.
  if (denial) await broker.saveDenial(request.id, denial).catch(() => undefined);
}

function denialLogFields(error: unknown): LogFields {
  if (!(error instanceof RoleDeniedError)) return {};
  const { caller, role, causes } = error.denial;
  return { identity: caller.identity, job: caller.job?.name, role, failed_conditions: causes.join('; ') };
}

/** Logs the error and sends its problem document. */
export function answerError(log: Log, error: unknown, reply: FastifyReply): FastifyReply {
  const { id, method, routeOptions, ip } = reply.request;
  // The log gets the route's pattern and never the URL, because a caller may have put a token into the URL.
  const request = { request_id: id, method, route: routeOptions.url, client: ip };
  const known = problemOf(error);
  if (!known) {
    log.error({ ...request, cause: causeOf(error), stack: framesOf(error) }, 'request crashed');
    return sendProblem(
      reply,
      problem(
        'internal_error',
        "The broker hit an unexpected error. Look for the request id in the broker's log.",
      ),
    );
  }
  // These two codes come in floods, and a log line for each would add to the load. The metrics count them.
  if (known.code !== 'open_in_progress' && known.code !== 'overloaded')
    log.info(
      { ...request, code: known.code, detail: known.detail, ...denialLogFields(error) },
      'request refused',
    );
  return sendProblem(reply, known, error instanceof BrokerError ? error.details.retryAfterMs : undefined);
}
