import { Type } from 'typebox';
import { WebhookResult } from '../../api/policy.ts';
import type { App, Services } from '../services.ts';

/** A GitLab pipeline event lists every job, at about a kilobyte for each job. */
const MAX_EVENT_BYTES = 8 * 1024 * 1024;

/** Register this route in its own Fastify scope. A signature covers the body's raw bytes, so the scope parses nothing. */
export function registerWebhookRoute(app: App, { broker, readWebhook }: Services): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

  app.post('/v1/webhooks/:identity', {
    bodyLimit: MAX_EVENT_BYTES,
    schema: {
      operationId: 'webhook',
      summary: 'End the runs of finished CI jobs',
      description: "Takes the CI system's own events, signed with one of the identity's webhook_secrets.",
      params: Type.Object({
        identity: Type.String({ description: "The name of the CI system's identity." }),
      }),
      response: { 200: WebhookResult },
    },
    async handler({ params, headers, body }) {
      const header = (name: string): string | undefined => [headers[name]].flat()[0];
      const { keys, keepMs } = readWebhook(params.identity, {
        header,
        body: Buffer.isBuffer(body) ? body : Buffer.alloc(0),
      });
      return { ended_runs: await broker.finishJobs(keys, keepMs) };
    },
  });
}
