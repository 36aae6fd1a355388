// Who may call each route, and how often. The server refuses to start with a route that is missing here,
// so no route is public by accident. `access.ts` enforces this table, and `policy/authorize.ts` decides the rest.

/** The credential that a request must carry. */
export type AuthScheme =
  | 'none'
  /** The route's handler checks the CI system's signature, which covers the request's body. */
  | 'webhookSignature'
  | 'identity'
  | 'run'
  /** A run's token, checked against the replica's cache. The route's own write checks that the run is active. */
  | 'cachedRun'
  | 'operator'
  | 'identityOrRun'
  | 'runOrOperator';

export type RateLimit =
  /** No limit. Refusing a heartbeat or a renewal could lose credentials, and refusing a close would leave them valid. */
  | 'none'
  /** The request counts against `requests_per_minute` of the caller's account. */
  | 'account'
  /** As `account`. The request also waits in the `NewWorkThrottle` while the replica is flooded. */
  | 'newWork';

export interface RouteAccess {
  readonly auth: AuthScheme;
  readonly rateLimit: RateLimit;
}

const ROUTE_TABLE: Readonly<Record<string, RouteAccess>> = {
  'POST /v1/runs': { auth: 'identity', rateLimit: 'newWork' },
  'POST /v1/runs/:id/heartbeat': { auth: 'cachedRun', rateLimit: 'none' },
  'POST /v1/runs/:id/tokens': { auth: 'run', rateLimit: 'none' },
  'GET /v1/runs/:id': { auth: 'runOrOperator', rateLimit: 'none' },
  'DELETE /v1/runs/:id': { auth: 'runOrOperator', rateLimit: 'none' },

  'POST /v1/runs/:id/leases': { auth: 'cachedRun', rateLimit: 'newWork' },
  'POST /v1/leases/:id/renew': { auth: 'run', rateLimit: 'none' },
  'GET /v1/leases/:id': { auth: 'runOrOperator', rateLimit: 'none' },
  'DELETE /v1/leases/:id': { auth: 'runOrOperator', rateLimit: 'none' },

  'GET /v1/roles': { auth: 'identityOrRun', rateLimit: 'account' },
  'POST /v1/introspect': { auth: 'identity', rateLimit: 'none' },
  'POST /v1/webhooks/:identity': { auth: 'webhookSignature', rateLimit: 'none' },

  'GET /v1/summary': { auth: 'operator', rateLimit: 'none' },
  'GET /v1/runs': { auth: 'operator', rateLimit: 'none' },
  'GET /v1/leases': { auth: 'operator', rateLimit: 'none' },
  'GET /v1/denials/:id': { auth: 'operator', rateLimit: 'none' },
  'POST /v1/runs/end': { auth: 'operator', rateLimit: 'none' },
  'POST /v1/leases/:id/retry': { auth: 'operator', rateLimit: 'none' },
  'POST /v1/leases/:id/abandon': { auth: 'operator', rateLimit: 'none' },
  'GET /v1/blocks': { auth: 'operator', rateLimit: 'none' },
  'POST /v1/blocks': { auth: 'operator', rateLimit: 'none' },
  'DELETE /v1/blocks/:id': { auth: 'operator', rateLimit: 'none' },

  'GET /healthz': { auth: 'none', rateLimit: 'none' },
  'GET /readyz': { auth: 'none', rateLimit: 'none' },
  'GET /metrics': { auth: 'none', rateLimit: 'none' },
  'GET /openapi.json': { auth: 'none', rateLimit: 'none' },

  // The console's static files. The page gets its data from the operators' routes.
  'GET /ui': { auth: 'none', rateLimit: 'none' },
  'GET /ui/': { auth: 'none', rateLimit: 'none' },
  'GET /ui/main.js': { auth: 'none', rateLimit: 'none' },
  'GET /ui/style.css': { auth: 'none', rateLimit: 'none' },
  'GET /ui/icon.svg': { auth: 'none', rateLimit: 'none' },
};

/** Throws if the table has no entry for the route. */
export function routeAccessOf(method: string, url: string): RouteAccess {
  // Fastify adds a HEAD route for every GET route.
  const route = `${method === 'HEAD' ? 'GET' : method} ${url}`;
  const access = ROUTE_TABLE[route];
  if (!access) throw new RangeError(`The route ${route} has no entry in the route table`);
  return access;
}

/** A route's path as OpenAPI, the metrics and the audit write it: `/v1/runs/{id}` for `/v1/runs/:id`. */
export function publicPathOf(url: string): string {
  return url.replace(/:(\w+)/, '{$1}');
}
