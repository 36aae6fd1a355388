import { createHash } from 'node:crypto';
import type { Caller } from '../leases/model/run.ts';
import { BrokerError } from '../leases/ports/errors.ts';
import { keyOf } from './keys.ts';
import { type OidcIdentity, verifyOidcToken } from './oidc/identity.ts';

const MAX_TOKEN_LENGTH = 16 * 1024;

/** Tells which caller a bearer token proves. */
export interface Authenticator {
  /** Rejects with the code `invalid_token`, `unknown_signing_key` or `issuer_unavailable`. */
  authenticate(token: string): Promise<Caller>;
}

/** An identity whose callers all send the same fixed token. */
export interface StaticIdentity {
  readonly name: string;
  readonly token: string;
}

function digest(token: string): string {
  return createHash('sha256').update(token).digest('base64');
}

export function createAuthenticator(
  staticIdentities: readonly StaticIdentity[],
  oidcIdentities: readonly OidcIdentity[],
): Authenticator {
  // The map's keys are digests, so that the time a lookup takes reveals nothing about any token.
  const staticCallers = new Map<string, Caller>(
    staticIdentities.map(({ name, token }) => [
      digest(token),
      { identity: name, claims: {}, account: keyOf(name), job: null },
    ]),
  );
  return {
    async authenticate(token) {
      if (token.length > MAX_TOKEN_LENGTH)
        throw new BrokerError('invalid_token', 'The token is larger than the limit of 16 KiB.');
      const caller = staticCallers.get(digest(token)) ?? (await verifyOidcToken(oidcIdentities, token));
      if (caller) return caller;
      throw new BrokerError(
        'invalid_token',
        "The token matches none of the broker's identities. Check the token and the broker's address.",
      );
    },
  };
}
