import type { Entropy } from '../ports/crypto.ts';

export type RecordKind = 'run' | 'lease' | 'guard' | 'job' | 'denial' | 'block';

const TOKEN_PREFIXES = { run: 'sbr', lease: 'sbt' } as const;
type TokenKind = keyof typeof TOKEN_PREFIXES;

/** Ids sort by their time of creation, which is what lists page by. */
export function newId(kind: RecordKind, now: number, entropy: Entropy): string {
  return `${kind}_${Math.floor(now).toString(16).padStart(12, '0')}${entropy.hex(10)}`;
}

export function jobRecordId(key: string): string {
  return `job_${key}`;
}

export function isId(kind: RecordKind, id: string): boolean {
  return id.startsWith(`${kind}_`) && /^[0-9a-f]{32}$/.test(id.slice(kind.length + 1));
}

/** A token names its record, so that finding the hash to compare with needs no index. */
export function newToken(kind: TokenKind, id: string, entropy: Entropy): string {
  return `${TOKEN_PREFIXES[kind]}_${id.slice(kind.length + 1)}_${entropy.hex(32)}`;
}

/** The id that a token claims to belong to. It proves nothing until the hashes match. */
export function claimedId(kind: TokenKind, token: string): string | undefined {
  const match = /^([a-z]{3})_([0-9a-f]{32})_[0-9a-f]{64}$/.exec(token);
  return match?.[1] === TOKEN_PREFIXES[kind] ? `${kind}_${match[2]}` : undefined;
}
