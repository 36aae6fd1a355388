import { Type } from 'typebox';
import { Denial, RoleList } from '../../api/policy.ts';
import type { Doors } from '../auth.ts';
import type { App, Services } from '../services.ts';
import { denialView, roleView } from '../views.ts';

export function registerPolicyRoutes(app: App, { broker }: Services, doors: Doors): void {
  app.get('/v1/roles', {
    config: { door: doors.identityOrRun },
    schema: {
      operationId: 'listRoles',
      summary: 'List what the caller may lease',
      response: { 200: RoleList },
    },
    handler: async (request) => ({
      items: (await broker.listRoles(doors.identityOrRun.who(request))).map(roleView),
    }),
  });

  app.get('/v1/denials/:id', {
    config: { door: doors.operator },
    schema: {
      operationId: 'getDenial',
      summary: 'See why a request was denied',
      params: Type.Object({ id: Type.String({ description: "The denial's request_id." }) }),
      response: { 200: Denial },
    },
    handler: async (request) => denialView(await broker.operator.denial(request.params.id)),
  });
}
