import type { FastifyRequest } from 'fastify';
import { BrokerError } from '../leases/ports/errors.ts';
import type { Caller } from '../leases/model/run.ts';
import type { Actor } from '../leases/reach.ts';
import { isRunToken, type RunAccess } from '../leases/runs/access.ts';
import type { Services } from './services.ts';

/** One way to get into a route. */
export interface Door<Who> {
  /** Runs before the body is read, so that a stranger learns nothing from it and costs little. */
  readonly onRequest: (request: FastifyRequest) => Promise<void>;
  /** For the OpenAPI document. */
  readonly security: Record<string, string[]>[];
  who(request: FastifyRequest): Who;
  /** Undefined if the request did not get in. */
  whoIfAny(request: FastifyRequest): Who | undefined;
}

export interface Doors {
  readonly identity: Door<Caller>;
  readonly run: Door<RunAccess>;
  /** For routes whose own write checks that the run is active, and so need not read it first. */
  readonly liveRun: Door<RunAccess>;
  readonly operator: Door<Caller>;
  readonly identityOrRun: Door<Caller | RunAccess>;
  readonly runOrOperator: Door<Actor>;
}

export const SECURITY_SCHEMES = {
  identity: { type: 'http', scheme: 'bearer', description: "An identity's token." },
  run: { type: 'http', scheme: 'bearer', description: 'The token that POST /v1/runs returned.' },
  operator: {
    type: 'http',
    scheme: 'bearer',
    description: 'The token of an identity that `operators` matches.',
  },
} as const;

export class NoOperatorError extends BrokerError {
  /** Undefined for a run's token, which is not looked up. */
  readonly caller: Caller | undefined;

  constructor(caller: Caller | undefined) {
    const who = caller ? `The identity "${caller.identity}"` : 'A run';
    super('forbidden', `${who} is not an operator. Use a token that the broker's operators list matches.`);
    this.caller = caller;
  }
}

function bearerToken(request: FastifyRequest): string {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (token !== undefined) return token;
  throw new BrokerError(
    'invalid_token',
    'The request has no token. Send one as "Authorization: Bearer TOKEN".',
  );
}

function runToken(token: string): string {
  if (isRunToken(token)) return token;
  throw new BrokerError(
    'invalid_token',
    "This route takes a run's token, as POST /v1/runs returns it and SUBLET_RUN_TOKEN holds it.",
  );
}

function door<Who>(
  schemes: (keyof typeof SECURITY_SCHEMES)[],
  admit: (token: string) => Promise<Who>,
): Door<Who> {
  const admitted = new WeakMap<FastifyRequest, Who>();
  return {
    security: schemes.map((scheme) => ({ [scheme]: [] })),
    onRequest: async (request) => void admitted.set(request, await admit(bearerToken(request))),
    whoIfAny: (request) => admitted.get(request),
    who(request) {
      const who = admitted.get(request);
      if (who === undefined) throw new RangeError('The route did not pass its door');
      return who;
    },
  };
}

export function createDoors(services: Services): Doors {
  async function identity(token: string): Promise<Caller> {
    if (!isRunToken(token)) return services.authenticator.authenticate(token);
    throw new BrokerError('invalid_token', "This route takes an identity's token, not a run's.");
  }

  const run = async (token: string): Promise<RunAccess> => services.broker.authenticateRun(runToken(token));

  async function operator(token: string): Promise<Caller> {
    const caller = isRunToken(token) ? undefined : await identity(token);
    if (caller && services.isOperator(caller)) return caller;
    throw new NoOperatorError(caller);
  }

  return {
    identity: door(['identity'], identity),
    run: door(['run'], run),
    liveRun: door(['run'], async (token) => services.broker.recognizeRun(runToken(token))),
    operator: door(['operator'], operator),
    identityOrRun: door<Caller | RunAccess>(['identity', 'run'], (token) =>
      isRunToken(token) ? run(token) : identity(token),
    ),
    runOrOperator: door(['run', 'operator'], async (token) =>
      isRunToken(token) ? run(token) : { operator: await operator(token) },
    ),
  };
}
