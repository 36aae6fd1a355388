import { Introspection, IntrospectRequest } from '../../api/introspection.ts';
import type { Doors } from '../auth.ts';
import type { App, Services } from '../services.ts';
import { introspectionView } from '../views.ts';

const FORM = 'application/x-www-form-urlencoded';

/** Give it a scope of its own: no other route takes a form. */
export function registerIntrospectRoute(app: App, { broker }: Services, doors: Doors): void {
  app.addContentTypeParser<string>(FORM, { parseAs: 'string' }, (_request, body, done) => {
    done(null, Object.fromEntries(new URLSearchParams(body)));
  });

  app.post('/v1/introspect', {
    config: { door: doors.identity },
    schema: {
      operationId: 'introspect',
      summary: 'Check a token of the token provider (RFC 7662)',
      consumes: [FORM, 'application/json'],
      body: IntrospectRequest,
      response: { 200: Introspection },
    },
    handler: async (request) =>
      introspectionView(await broker.introspect(doors.identity.who(request), request.body.token)),
  });
}
