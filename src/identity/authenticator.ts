import { createHash } from 'node:crypto';
import { BrokerError } from '../leases/errors.ts';
import type { Caller } from '../leases/model/run.ts';

export interface Authenticator {
  /** Rejects with the code `invalid_token`. */
  authenticate(token: string): Promise<Caller>;
}

export interface StaticIdentity {
  readonly name: string;
  readonly token: string;
}

function digest(token: string): string {
  return createHash('sha256').update(token).digest('base64');
}

export function createAuthenticator(identities: readonly StaticIdentity[]): Authenticator {
  // Looked up by digest, so the time that a lookup takes says nothing about any token.
  const names = new Map(identities.map(({ name, token }) => [digest(token), name]));
  return {
    async authenticate(token) {
      const identity = names.get(digest(token));
      if (identity !== undefined) return { identity, claims: {} };
      throw new BrokerError(
        'invalid_token',
        "The token matches none of the broker's identities. Check the token and the address.",
      );
    },
  };
}
