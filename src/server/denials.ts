import type { FastifyRequest } from 'fastify';
import { DeniedError, hasCode } from '../leases/ports/errors.ts';
import { type BrokerEvent, DENIAL_CODES, type DenialCode } from '../leases/ports/observer.ts';
import { NoOperatorError } from './auth.ts';

/** Undefined for an error that is no denial. */
export function denialEventOf(error: unknown, request: FastifyRequest): BrokerEvent | undefined {
  if (!hasCode(error, ...DENIAL_CODES)) return undefined;
  const { config, url = '' } = request.routeOptions;
  const who = config.door?.whoIfAny(request) ?? (error instanceof NoOperatorError ? error.caller : undefined);
  const run = who && 'run' in who ? who.run : undefined;
  const denial = error instanceof DeniedError ? error.denial : undefined;
  // The body has passed its schema by the time that a caller is refused for what it asks.
  const asked = config.makesWork ? (request.body as { role?: string } | undefined)?.role : undefined;
  return {
    type: 'denial',
    code: error.code as DenialCode,
    requestId: request.id,
    route: `${request.method} ${url.replace(/:(\w+)/, '{$1}')}`,
    caller: !who ? null : 'run' in who ? who.run.caller : 'operator' in who ? who.operator : who,
    runId: run?.id ?? null,
    role: denial?.role ?? asked ?? null,
    causes: denial?.causes ?? [error.message],
  };
}
