import { createHash } from 'node:crypto';
import { BrokerError } from '../leases/ports/errors.ts';
import type { Caller } from '../leases/model/run.ts';
import { keyOf } from './keys.ts';
import { type OidcIdentity, verifyAgainst } from './oidc/identity.ts';

export const MAX_TOKEN_LENGTH = 16 * 1024;

export interface Authenticator {
  /** Rejects with the code `invalid_token`, `unknown_signing_key` or `issuer_unavailable`. */
  authenticate(token: string): Promise<Caller>;
}

export interface StaticIdentity {
  readonly name: string;
  readonly token: string;
}

function digest(token: string): string {
  return createHash('sha256').update(token).digest('base64');
}

export function createAuthenticator(
  statics: readonly StaticIdentity[],
  issuers: readonly OidcIdentity[],
): Authenticator {
  // Looked up by digest, so the time that a lookup takes says nothing about any token.
  const callers = new Map(
    statics.map(({ name, token }) => [
      digest(token),
      { identity: name, claims: {}, account: keyOf(name), job: null },
    ]),
  );
  return {
    async authenticate(token) {
      if (token.length > MAX_TOKEN_LENGTH)
        throw new BrokerError('invalid_token', 'The token is larger than the limit of 16 KiB.');
      const caller = callers.get(digest(token)) ?? (await verifyAgainst(issuers, token));
      if (caller) return caller;
      throw new BrokerError(
        'invalid_token',
        "The token matches none of the broker's identities. Check the token and the address.",
      );
    },
  };
}
