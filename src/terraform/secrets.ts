import type { OpenedLease } from '../client/index.ts';
import { leavesOf } from './protocol/values.ts';

/** Fields that name or describe a credential. Every other field counts as secret. */
const PUBLIC_FIELDS = new Set([
  'username',
  'user',
  'accessor',
  'policies',
  'scope',
  'serial_number',
  'certificate',
  'issuing_ca',
  'ca_chain',
  'authority_key_id',
  'private_key_type',
  'signed_key',
  'access_key',
  'arn',
  'expiration',
]);

/** A shorter secret is looked for only as a whole value, since it turns up inside others by chance. */
const MIN_EMBEDDED_LENGTH = 8;

export interface KnownSecret {
  readonly role: string;
  readonly field: string;
  readonly revocable: boolean;
}

function textsOf(value: unknown): string[] {
  return leavesOf(value).filter((leaf): leaf is string => typeof leaf === 'string' && leaf !== '');
}

/** As it stands, and as `jsonencode`, `urlencode` and `base64encode` write it. */
function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [
    secret,
    JSON.stringify(secret).slice(1, -1),
    new URLSearchParams({ s: secret }).toString().slice(2),
    bytes.toString('base64'),
  ];
}

/** The secrets of the leases that this process has opened. */
export class Secrets {
  readonly #known: (KnownSecret & { readonly text: string })[] = [];

  remember({ role, revocable, data }: OpenedLease): void {
    for (const [field, value] of Object.entries(data)) {
      if (PUBLIC_FIELDS.has(field)) continue;
      for (const text of textsOf(value)) this.#known.push({ role, field, revocable, text });
    }
  }

  findIn(value: unknown): KnownSecret | undefined {
    const texts = textsOf(value);
    return this.#known.find(({ text: secret }) =>
      secret.length < MIN_EMBEDDED_LENGTH
        ? texts.includes(secret)
        : formsOf(secret).some((form) => texts.some((text) => text.includes(form))),
    );
  }
}
