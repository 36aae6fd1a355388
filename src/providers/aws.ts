// What the providers on the AWS SDK share. It loads none of the SDK.
import { type Static, Type } from 'typebox';
import { ProviderError } from '../leases/ports/provider.ts';
import { failureOfStatus, readProviderSecret, unreachable } from './failures.ts';
import { fieldOf } from './http.ts';
import type { ProviderContext } from './provider-type.ts';
import { scrub } from './scrub.ts';
import { Mapping, Secret, Text, Url } from './settings.ts';

export const AWS_CALL_MS = 10_000;

export const AWS_FIELDS = {
  region: Text('^[a-z0-9-]{1,32}$', 'a region such as eu-west-1'),
  endpoint: Type.Optional(Url('https://aws.example.com', "In place of AWS's own.")),
  credentials: Type.Optional(
    Mapping(
      { access_key_id: Secret("The broker's key id."), secret_access_key: Secret('Its secret.') },
      "Default: the SDK's usual search, such as a pod's or an instance's role.",
    ),
  ),
};
const AwsSettings = Mapping(AWS_FIELDS);

/** A file of keys is read again this often. The SDK asks anew 5 minutes ahead of an expiry. */
const KEYS_KEPT_MS = 6 * 60_000;

export interface AwsClientOptions {
  readonly region: string;
  readonly endpoint: string | undefined;
  readonly credentials:
    | (() => Promise<{ accessKeyId: string; secretAccessKey: string; expiration: Date }>)
    | undefined;
  readonly maxAttempts: number;
}

export function clientOptionsOf(
  { region, endpoint, credentials: keys }: Static<typeof AwsSettings>,
  context: ProviderContext,
): AwsClientOptions {
  const credentials =
    keys &&
    (async () => ({
      accessKeyId: readProviderSecret(context, keys.access_key_id),
      secretAccessKey: readProviderSecret(context, keys.secret_access_key),
      expiration: new Date(Date.now() + KEYS_KEPT_MS),
    }));
  // A repeat's failure would hide that the first attempt took effect. Clients and the lifecycle do the repeating.
  return { region, endpoint, credentials, maxAttempts: 1 };
}

/** An answer other than a success. */
export class AwsRefusal extends ProviderError {
  readonly code: string;

  constructor(service: string, status: number, { name, message }: Error) {
    // A complaint about a signature goes on to quote the request, with the broker's session token.
    const text = scrub(message.split(/\n|The Canonical String/)[0] ?? '', []);
    const failure = /Throttl|SlowDown|LimitExceeded|ThroughputExceeded/.test(name)
      ? 'unavailable'
      : failureOfStatus(status);
    super(failure, `${service} answered ${status} ${name}: ${text}`, {
      unanswered: status >= 500,
    });
    this.code = name;
  }
}

export function isRefusal(error: unknown, ...codes: string[]): boolean {
  return error instanceof AwsRefusal && codes.includes(error.code);
}

function providerErrorOf(service: string, error: unknown): ProviderError {
  if (error instanceof ProviderError) return error;
  const status = fieldOf(error, '$metadata', 'httpStatusCode');
  if (error instanceof Error && typeof status === 'number') return new AwsRefusal(service, status, error);
  if (error instanceof Error && error.name === 'CredentialsProviderError')
    return new ProviderError(
      'unavailable',
      "The broker has no AWS credentials. Give it a role, or set the provider's credentials.",
    );
  return unreachable(service, error, AWS_CALL_MS);
}

/** Bounds the whole call, the search for credentials and the reading of a body included. */
export async function callAws<Reply>(
  service: string,
  call: (options: { abortSignal: AbortSignal }) => Promise<Reply>,
): Promise<Reply> {
  const abort = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const timeIsUp = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => {
      reject(new DOMException('', 'TimeoutError'));
      abort.abort();
    }, AWS_CALL_MS);
  });
  try {
    return await Promise.race([timeIsUp, call({ abortSignal: abort.signal })]);
  } catch (error) {
    throw providerErrorOf(service, error);
  } finally {
    clearTimeout(timer);
  }
}
