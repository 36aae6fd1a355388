import { decodeJwt, errors, type JWTPayload, jwtVerify } from 'jose';
import { BrokerError } from '../../leases/ports/errors.ts';
import type { Caller } from '../../leases/model/run.ts';
import { keyOf } from '../keys.ts';
import type { Preset } from '../presets/preset.ts';
import type { KeySet } from './key-set.ts';

/** Never a shared secret or `none`. */
const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA'];

/** For a token that seems to come from the future. An expired one gets none. */
export const CLOCK_SKEW_MS = 60_000;

export interface OidcIdentity {
  readonly name: string;
  readonly issuer: string;
  readonly audiences: readonly string[];
  readonly preset: Preset | undefined;
  readonly maxTokenAgeMs: number;
  readonly keys: KeySet;
  readonly webhookSecrets: readonly string[];
}

/** The same job at another issuer, or under another identity, is another job. */
export function jobKeyOf({ name, issuer }: OidcIdentity, parts: readonly string[]): string {
  return keyOf(name, issuer, ...parts);
}

function refused(cause: string): BrokerError {
  return new BrokerError('invalid_token', `The token is refused: ${cause}.`);
}

function explain(error: unknown): BrokerError {
  if (error instanceof BrokerError) return error;
  if (error instanceof errors.JWTExpired) {
    return refused(
      error.claim === 'iat'
        ? "it is older than the identity's max_token_age"
        : 'it has expired. Get a new one',
    );
  }
  if (error instanceof errors.JWTClaimValidationFailed)
    return refused(`its claim "${error.claim}" is missing or not valid now`);
  return refused('it is not signed by its issuer');
}

function callerOf(identity: OidcIdentity, claims: JWTPayload): Caller {
  const { sub } = claims;
  if (typeof sub !== 'string') throw refused('its claim "sub" is not text');
  const job = identity.preset?.describe(claims, identity.issuer);
  return {
    identity: identity.name,
    claims,
    account: keyOf(identity.name, job?.account ?? sub),
    job: {
      name: (job?.name ?? sub).slice(0, 256),
      url: job?.url ?? null,
      keys: job?.ids.map((parts) => jobKeyOf(identity, parts)) ?? [],
    },
  };
}

function unverifiedClaims(token: string): JWTPayload | undefined {
  try {
    return decodeJwt(token);
  } catch {
    return undefined;
  }
}

/** Undefined for a token that is no JWT. What a token says of itself only picks among the configured issuers. */
export async function verifyAgainst(
  identities: readonly OidcIdentity[],
  token: string,
): Promise<Caller | undefined> {
  const claimed = unverifiedClaims(token);
  if (!claimed) return undefined;
  const candidates = identities.filter(({ issuer }) => issuer === claimed.iss);
  if (candidates.length === 0) throw refused("its issuer is none of the broker's identities");
  const identity = candidates.find(({ audiences }) =>
    [claimed.aud].flat().some((audience) => audiences.includes(audience ?? '')),
  );
  if (!identity)
    throw refused(
      `its audience must be ${candidates.flatMap(({ audiences }) => audiences).join(' or ')}. Check SUBLET_AUDIENCE`,
    );

  const { payload } = await jwtVerify(token, identity.keys.find, {
    algorithms: ALGORITHMS,
    issuer: identity.issuer,
    audience: [...identity.audiences],
    requiredClaims: ['exp', 'sub'],
    maxTokenAge: identity.maxTokenAgeMs / 1000,
    clockTolerance: CLOCK_SKEW_MS / 1000,
  }).catch((error: unknown) => Promise.reject(explain(error)));
  if ((payload.exp ?? 0) * 1000 <= Date.now()) throw refused('it has expired. Get a new one');
  return callerOf(identity, payload);
}
