import { RoleList } from '../../api/policy.ts';
import { principalOf } from '../access.ts';
import type { App, Services } from '../services.ts';
import { roleView } from '../views.ts';

export function registerRolesRoute(app: App, { broker }: Services): void {
  app.get('/v1/roles', {
    schema: {
      operationId: 'listRoles',
      summary: 'List the roles that the token may open',
      response: { 200: RoleList },
    },
    handler: async (request) => ({
      items: broker.listRoles(principalOf(request, 'identity', 'run')).map(roleView),
    }),
  });
}
