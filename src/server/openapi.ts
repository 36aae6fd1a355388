import swagger from '@fastify/swagger';
import { Problem } from '../api/problems.ts';
import { type AuthScheme, routeAccessOf } from './route-table.ts';
import type { App } from './services.ts';

const SECURITY_SCHEMES = {
  identity: {
    type: 'http',
    scheme: 'bearer',
    description: "The token of a configured identity: a static token, or an OIDC token such as a CI job's.",
  },
  run: { type: 'http', scheme: 'bearer', description: "A run's token, as POST /v1/runs returns it." },
  operator: {
    type: 'http',
    scheme: 'bearer',
    description:
      "The token of an identity that matches a rule under `operators` in the broker's configuration.",
  },
} as const;

const SECURITY_OF_AUTH: Readonly<Record<AuthScheme, readonly (keyof typeof SECURITY_SCHEMES)[]>> = {
  none: [],
  webhookSignature: [],
  resumeTickets: ['run'],
  identity: ['identity'],
  run: ['run'],
  cachedRun: ['run'],
  operator: ['operator'],
  identityOrRun: ['identity', 'run'],
  runOrOperator: ['run', 'operator'],
};

const PROBLEM_RESPONSE = {
  description: 'An error, as an RFC 9457 problem document.',
  content: { 'application/problem+json': { schema: Problem } },
};

/** Serves `/openapi.json`. Call this before adding the routes, since the document is built from their schemas. */
export async function registerOpenApi(app: App, version: string): Promise<void> {
  await app.register(swagger, {
    convertConstToEnum: false,
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'Sublet',
        version,
        description: 'Opens, renews and revokes short-lived credentials for runs.',
      },
      components: { securitySchemes: SECURITY_SCHEMES },
    },
    transform({ schema, url, route }) {
      const { auth } = routeAccessOf(String(route.method), url);
      const security = SECURITY_OF_AUTH[auth].map((scheme) => ({ [scheme]: [] }));
      const response = { ...(schema.response as object), default: PROBLEM_RESPONSE };
      return { url, schema: { ...schema, security, response } };
    },
  });

  app.get('/openapi.json', { schema: { hide: true } }, async () => app.swagger());
}
