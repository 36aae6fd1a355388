// Reads the webhooks by which a CI system reports that jobs have finished.
import { BrokerError } from '../leases/ports/errors.ts';
import { CLOCK_SKEW_MS, jobKeyOf, type OidcIdentity } from './oidc/identity.ts';
import type { Delivery } from './presets/preset.ts';

/** The CI jobs that one webhook reports as finished. */
export interface FinishedJobs {
  /** Matched against each caller's `CiJob.keys`. */
  readonly keys: readonly string[];
  /** How long to remember the jobs: for as long as one of their tokens could still be accepted. */
  readonly keepMs: number;
}

/** Throws a `BrokerError` with the code `invalid_signature` or `invalid_request`. */
export type WebhookReader = (identityName: string, delivery: Delivery) => FinishedJobs;

function parseEvent({ body }: Delivery): unknown {
  const text = body.toString();
  // By default, GitHub sends the JSON as the field `payload` of a form.
  const json = text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text;
  try {
    return JSON.parse(json);
  } catch {
    throw new BrokerError('invalid_request', 'The event is authentic, but is not JSON.');
  }
}

/** The reader checks a delivery's signature before it parses the body. */
export function createWebhookReader(identities: readonly OidcIdentity[]): WebhookReader {
  return (identityName, delivery) => {
    const identity = identities.find(({ name }) => name === identityName);
    const webhook = identity?.preset?.webhook;
    if (!webhook || !identity.webhookSecrets.some((secret) => webhook.isAuthentic(delivery, secret))) {
      throw new BrokerError(
        'invalid_signature',
        "The event is not signed with one of the identity's webhook_secrets. Check the webhook's URL and secret.",
      );
    }
    const keys = webhook.finishedJobs(parseEvent(delivery), delivery).map((id) => jobKeyOf(identity, id));
    return { keys: [...new Set(keys)], keepMs: identity.maxTokenAgeMs + 2 * CLOCK_SKEW_MS };
  };
}
