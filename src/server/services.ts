import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { Authenticator } from '../identity/authenticator.ts';
import type { Matcher } from '../policy/rules.ts';
import type { WebhookReader } from '../identity/webhooks.ts';
import type { Broker } from '../leases/broker.ts';
import type { CallerPattern } from '../leases/model/run.ts';
import type { Log, Observer } from '../leases/ports/observer.ts';

/** What the routes need from the rest of the daemon. A reload changes who is let in, so read them at each use. */
export interface Services {
  readonly broker: Broker;
  readonly authenticator: Authenticator;
  readonly readWebhook: WebhookReader;
  readonly isOperator: Matcher;
  /** Why these callers cannot exist. */
  faultOfBlock(callers: CallerPattern): string | undefined;
  readonly observe: Observer;
  flushAudit(): void;
  readonly log: Log;
  readonly version: string;
  readonly metrics: {
    readonly contentType: string;
    render(): Promise<string>;
    countRequest(method: string, route: string, status: number): void;
  };
  /** Rejects with the code `store_unavailable` if the store does not answer. */
  pingStore(): Promise<void>;
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;
