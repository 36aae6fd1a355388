import type { OpenedLease } from '../api/leases.ts';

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
  'arn',
  'expiration',
  'lock_id',
  'lock_path',
]);

/** A shorter text turns up inside others by chance. */
export const MIN_DISTINCT_LENGTH = 8;

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return value === '' ? [] : [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** An `access_key` names a credential only beside a `secret_key`. Alone, it is the secret. */
function isPublic(field: string, data: OpenedLease['data']): boolean {
  return PUBLIC_FIELDS.has(field) || (field === 'access_key' && 'secret_key' in data);
}

/** Every text in a lease's secret fields. */
export function secretsOf({ data }: Pick<OpenedLease, 'data'>): { field: string; text: string }[] {
  return Object.entries(data).flatMap(([field, value]) =>
    isPublic(field, data) ? [] : textsIn(value).map((text) => ({ field, text })),
  );
}

/** Alone; inside other bytes, at each of base64's three alignments; and as tools wrap it. */
function base64FormsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const embedded = [0, 1, 2].map((before) => {
    const encoded = Buffer.concat([Buffer.alloc(before), bytes]).toString('base64');
    // Without the characters that the neighbouring bytes have a part in.
    return encoded.slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3));
  });
  const wrapped = [/.{8,64}/g, /.{8,76}/g].flatMap((line) => embedded[0]?.match(line) ?? []);
  return [bytes.toString('base64'), ...embedded, ...wrapped];
}

/** A secret as it stands, and as it reads in JSON, in a URL and in base64. */
export function formsOf(secret: string): string[] {
  if (secret.length < MIN_DISTINCT_LENGTH) return [secret];
  const inJson = JSON.stringify(secret).slice(1, -1);
  // As Go, and so Terraform, writes it.
  const inGoJson = inJson.replace(/[&<>]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  const inQuery = new URLSearchParams({ s: secret }).toString().slice(2);
  const inPath = encodeURIComponent(secret.toWellFormed());
  return [...new Set([secret, inJson, inGoJson, inQuery, inPath, ...base64FormsOf(secret)])];
}

/** The lines of a secret that would give it away by themselves, when a program indents it or changes its line ends. */
export function linesOf(secret: string): string[] {
  return secret
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => line.length >= MIN_DISTINCT_LENGTH && !/^-----(BEGIN|END) [A-Z0-9 ]+-----$/.test(line));
}
