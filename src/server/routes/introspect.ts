import { Introspection, IntrospectRequest } from '../../api/introspection.ts';
import { principalOf } from '../access.ts';
import type { App, Services } from '../services.ts';
import { introspectionView } from '../views.ts';

const FORM = 'application/x-www-form-urlencoded';

/** Register this route in its own Fastify scope, because no other route accepts a form as its body. */
export function registerIntrospectRoute(app: App, { broker }: Services): void {
  app.addContentTypeParser<string>(FORM, { parseAs: 'string' }, (_request, body, done) => {
    done(null, Object.fromEntries(new URLSearchParams(body)));
  });

  app.post('/v1/introspect', {
    schema: {
      operationId: 'introspect',
      summary: 'Check whether a token of the token provider is live (RFC 7662)',
      consumes: [FORM, 'application/json'],
      body: IntrospectRequest,
      response: { 200: Introspection },
    },
    handler: async (request) =>
      introspectionView(await broker.introspect(principalOf(request, 'identity'), request.body.token)),
  });
}
