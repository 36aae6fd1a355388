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
  'access_key',
  'arn',
  'expiration',
]);

/** A shorter text turns up inside others by chance. */
export const MIN_DISTINCT_LENGTH = 8;

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return value === '' ? [] : [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Every text in a lease's secret fields. */
export function secretsOf({ data }: Pick<OpenedLease, 'data'>): { field: string; text: string }[] {
  return Object.entries(data).flatMap(([field, value]) =>
    PUBLIC_FIELDS.has(field) ? [] : textsIn(value).map((text) => ({ field, text })),
  );
}

/** A secret as it stands, and as it reads in JSON, in a URL and in base64. */
export function formsOf(secret: string): string[] {
  if (secret.length < MIN_DISTINCT_LENGTH) return [secret];
  const inQuery = new URLSearchParams({ s: secret }).toString().slice(2);
  const inPath = encodeURIComponent(secret.toWellFormed());
  return [
    ...new Set([
      secret,
      JSON.stringify(secret).slice(1, -1),
      inQuery,
      inPath,
      Buffer.from(secret).toString('base64'),
    ]),
  ];
}

/** The lines of a secret that would give it away by themselves, when a program indents it or changes its line ends. */
export function linesOf(secret: string): string[] {
  return secret
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => line.length >= MIN_DISTINCT_LENGTH && !/^-----(BEGIN|END) [A-Z0-9 ]+-----$/.test(line));
}
