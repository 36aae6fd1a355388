// Decides which texts of a lease are secret, and in which encodings those texts could appear in output or
// state.
import type { OpenedLease } from '../../api/leases.ts';
import { nonEmptyLines } from '../text.ts';

/** Fields that only name or describe a credential. Every other field counts as secret. */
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
  'arn',
  'expiration',
  'lock_id',
  'lock_path',
]);

/** A text shorter than this is likely to appear inside unrelated text by chance. */
export const MIN_DISTINCTIVE_LENGTH = 8;

const PEM_BOUNDARY = /^-----(BEGIN|END) [A-Z0-9 ]+-----$/;

/** A secret string, and the field of the lease's `data` that contains it. */
export interface SecretText {
  readonly field: string;
  readonly text: string;
}

/** The non-empty strings in a JSON value, at any depth. */
function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return value === '' ? [] : [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

function isPublic(field: string, data: OpenedLease['data']): boolean {
  // Next to a `secret_key`, an `access_key` is only the credential's name. On its own, it is the secret.
  return PUBLIC_FIELDS.has(field) || (field === 'access_key' && 'secret_key' in data);
}

/** Every string in a lease's secret fields. */
export function secretTextsOf({ data }: Pick<OpenedLease, 'data'>): SecretText[] {
  return Object.entries(data).flatMap(([field, value]) =>
    isPublic(field, data) ? [] : stringsIn(value).map((text) => ({ field, text })),
  );
}

/**
 * A secret in base64: encoded on its own, encoded as part of longer data at each of the three possible
 * alignments, and wrapped into lines of 64 or 76 characters as common tools do.
 */
function base64EncodingsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const embedded = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    // Drops the characters at both ends that also depend on the neighbouring bytes.
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  const wrapped = [/.{8,64}/g, /.{8,76}/g].flatMap((line) => embedded[0]?.match(line) ?? []);
  return [bytes.toString('base64'), ...embedded, ...wrapped];
}

/** The secret itself, and its encodings in JSON, in a URL and in base64. A short secret gets no encodings. */
export function encodingsOf(secret: string): string[] {
  if (secret.length < MIN_DISTINCTIVE_LENGTH) return [secret];
  const inJson = JSON.stringify(secret).slice(1, -1);
  // Go's JSON encoder, which Terraform uses, escapes three more characters.
  const inGoJson = inJson.replace(/[&<>]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  const inQuery = new URLSearchParams({ s: secret }).toString().slice('s='.length);
  const inPath = encodeURIComponent(secret.toWellFormed());
  return [...new Set([secret, inJson, inGoJson, inQuery, inPath, ...base64EncodingsOf(secret)])];
}

/**
 * The lines of a secret that are worth masking one by one. A program that indents a secret or changes its
 * line endings prints text that does not match the secret as a whole.
 */
function distinctiveLinesOf(secret: string): string[] {
  return nonEmptyLines(secret).filter(
    (line) => line.length >= MIN_DISTINCTIVE_LENGTH && !PEM_BOUNDARY.test(line),
  );
}

/** Every text that would reveal a secret of these leases. */
export function textsToMask(leases: readonly Pick<OpenedLease, 'data'>[]): string[] {
  const texts = leases
    .flatMap(secretTextsOf)
    .flatMap(({ text }) => [...encodingsOf(text), text.trim(), ...distinctiveLinesOf(text)]);
  return [...new Set(texts)];
}
