import swagger from '@fastify/swagger';
import { Problem } from '../api/problems.ts';
import { SECURITY_SCHEMES } from './auth.ts';
import type { App } from './services.ts';

const PROBLEM_RESPONSE = {
  description: 'An RFC 9457 problem document.',
  content: { 'application/problem+json': { schema: Problem } },
};

/** Must come before the routes, whose own schemas it describes. */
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
    transform: ({ schema, url, route }) => ({
      url,
      schema: {
        ...schema,
        security: route.config?.door?.security ?? [],
        response: { ...(schema.response as object), default: PROBLEM_RESPONSE },
      },
    }),
  });

  app.get('/openapi.json', { schema: { hide: true } }, async () => app.swagger());
}
