import { BrokerError } from '../leases/ports/errors.ts';
import { CLOCK_SKEW_MS, jobKeyOf, type OidcIdentity } from './oidc/identity.ts';
import type { Delivery } from './presets/preset.ts';

export interface FinishedJobs {
  readonly keys: readonly string[];
  /** How long a token of theirs may still be accepted. */
  readonly keepMs: number;
}

export type WebhookReader = (identity: string, delivery: Delivery) => FinishedJobs;

function parseEvent({ body }: Delivery): unknown {
  const text = body.toString();
  try {
    // GitHub sends a form unless it is told otherwise.
    return JSON.parse(text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text);
  } catch {
    throw new BrokerError('invalid_request', 'The event is authentic, but is not JSON.');
  }
}

/** Nothing in a delivery is read before its signature has been checked. */
export function createWebhookReader(identities: readonly OidcIdentity[]): WebhookReader {
  return (name, delivery) => {
    const identity = identities.find((candidate) => candidate.name === name);
    const webhook = identity?.preset?.webhook;
    if (
      !identity ||
      !webhook ||
      !identity.webhookSecrets.some((secret) => webhook.isAuthentic(delivery, secret))
    ) {
      throw new BrokerError(
        'invalid_signature',
        "The event is not signed with one of that identity's webhook_secrets. Check the URL and the hook's secret.",
      );
    }
    const keys = webhook.finished(parseEvent(delivery), delivery).map((parts) => jobKeyOf(identity, parts));
    return { keys: [...new Set(keys)], keepMs: identity.maxTokenAgeMs + 2 * CLOCK_SKEW_MS };
  };
}
