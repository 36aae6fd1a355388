import { type Static, Type } from 'typebox';
import { isMapping } from '../util/json.ts';
import { isTrustworthyUrl, KeySet } from '../identity/oidc/key-set.ts';
import type { OidcIdentity } from '../identity/oidc/identity.ts';
import { missingPins, type PresetName, PRESETS } from '../identity/presets/catalog.ts';
import { alternativesOf, type Rule } from '../policy/rules.ts';
import type { Quotas } from '../leases/ports/policy.ts';
import {
  checkDuration,
  type ConfigPath,
  Duration,
  type ConfigIssue,
  FilePath,
  Mapping,
  Secret,
  under,
} from '../providers/settings.ts';
import { systemClock } from '../store/system-clock.ts';
import { durationMs } from '../util/duration.ts';
import type { SecretReader } from './secret-reader.ts';

const Limit = (description: string) =>
  Type.Optional(Type.Integer({ minimum: 1, maximum: 10_000_000, description }));

const QuotaSettings = Mapping(
  {
    max_runs: Limit('Active at once.'),
    max_leases: Limit('Live at once.'),
    requests_per_minute: Limit('Begins, opens and lists of roles.'),
  },
  'For each caller: under a preset, each repository.',
);

const Audience = Type.String({ minLength: 1, maxLength: 256 });

const Oidc = Mapping({
  type: Type.Literal('oidc'),
  preset: Type.Optional(Type.Enum(Object.keys(PRESETS) as PresetName[])),
  issuer: Type.Optional(Type.String({ description: "Exactly the tokens' iss. Default: the preset's." })),
  audience: Type.Union([Audience, Type.Array(Audience, { minItems: 1, maxItems: 16 })], {
    description: "Usually the broker's address.",
  }),
  jwks_url: Type.Optional(
    Type.String({ description: "Where the issuer's keys are, if discovery does not say." }),
  ),
  ca_cert_file: Type.Optional(
    FilePath("PEM certificates to trust for the issuer, in place of the system's."),
  ),
  discovery_token: Type.Optional(
    Secret('A bearer token for an issuer that does not publish its keys to all.'),
  ),
  max_token_age: Type.Optional(
    Duration('Older tokens are refused. Finished jobs are remembered this long. Default 24h.'),
  ),
  webhook_secrets: Type.Optional(Type.Array(Secret("A hook's secret."), { maxItems: 16 })),
  quotas: Type.Optional(QuotaSettings),
});
type Oidc = Static<typeof Oidc>;

export const Identity = Type.Union([
  Mapping({
    type: Type.Literal('static'),
    token: Secret('What the caller sends as its bearer token.'),
    quotas: Type.Optional(QuotaSettings),
  }),
  Oidc,
]);
export type Identity = Static<typeof Identity>;
type Identities = Readonly<Record<string, Identity>>;

/** Above GitHub's largest matrix. A static identity stands for many callers, so it has no default. */
const OIDC_QUOTAS = { max_runs: 300, max_leases: 1_000, requests_per_minute: 1_200 };

export function quotasOf({ type, quotas }: Identity): Quotas {
  const { max_runs, max_leases, requests_per_minute } = { ...(type === 'oidc' && OIDC_QUOTAS), ...quotas };
  return {
    maxRuns: max_runs ?? null,
    maxLeases: max_leases ?? null,
    requestsPerMinute: requests_per_minute ?? null,
  };
}

export function issuerOf({ issuer, preset }: Oidc): string {
  return issuer ?? (preset && PRESETS[preset].defaultIssuer) ?? '';
}

function checkOidc(identity: Oidc, earlier: readonly [string, Oidc][]): ConfigIssue[] {
  const faults = checkDuration(['max_token_age'], identity.max_token_age, '1m', '30d');
  if (issuerOf(identity) === '') faults.push({ path: [], message: 'needs the key "issuer"' });
  for (const key of ['issuer', 'jwks_url'] as const) {
    const url = identity[key];
    if (url && !isTrustworthyUrl(url))
      faults.push({ path: [key], message: 'must be an https URL, or an http one on loopback' });
  }
  if (identity.webhook_secrets && !(identity.preset && PRESETS[identity.preset].webhook)) {
    faults.push({ path: ['webhook_secrets'], message: 'needs a preset whose CI system sends events' });
  }
  const audiences = [identity.audience].flat();
  const twin = earlier.find(
    ([, other]) =>
      issuerOf(other) === issuerOf(identity) &&
      [other.audience].flat().some((each) => audiences.includes(each)),
  );
  if (twin)
    faults.push({
      path: ['audience'],
      message: `is also that of "${twin[0]}", at the same issuer. A token would fit both`,
    });
  return faults;
}

function oidcEntries(identities: Identities): [string, Oidc][] {
  return Object.entries(identities).filter((entry): entry is [string, Oidc] => entry[1].type === 'oidc');
}

export function checkIdentities(identities: Identities): ConfigIssue[] {
  return oidcEntries(identities).flatMap(([name, identity], at, all) =>
    under(['identities', name], checkOidc(identity, all.slice(0, at))),
  );
}

/** An empty condition would hold for everyone or for no one, and neither is what its author meant. */
function checkConditions(path: ConfigPath, expected: unknown): ConfigIssue[] {
  const entries = isMapping(expected) ? Object.entries(expected) : [];
  if (entries.length > 0)
    return entries.flatMap(([name, nested]) => checkConditions([...path, name], nested));
  const count = [expected].flat().length;
  if (count > 0 && alternativesOf(expected).length === count) return [];
  return [
    { path, message: 'must be a value, a list of values or a mapping of nested claims, and not empty' },
  ];
}

/** Paths start at the rule. */
export function checkRuleFor(identity: Identity, rule: Rule): ConfigIssue[] {
  if (identity.type === 'static')
    return rule.claims
      ? [{ path: ['claims'], message: 'can never match: a static identity has no claims' }]
      : [];
  const faults = Object.entries(rule.claims ?? {}).flatMap(([name, expected]) =>
    checkConditions(['claims', name], expected),
  );
  const pins = missingPins(issuerOf(identity), rule);
  if (!pins) return faults;
  const message = `pins no owner or repository, and every customer of ${issuerOf(identity)} gets tokens there. Give an exact value for one of the claims ${pins.join(', ')}`;
  return [...faults, { path: [], message }];
}

export function oidcIdentitiesOf(identities: Identities, secretReader: SecretReader): OidcIdentity[] {
  return oidcEntries(identities).map(([name, identity]) => {
    const { preset, jwks_url, ca_cert_file, discovery_token } = identity;
    const source = {
      issuer: issuerOf(identity),
      jwksUrl: jwks_url,
      ca: ca_cert_file && secretReader.readFile(ca_cert_file),
      bearerToken: discovery_token && ((): string => secretReader.readSecret(discovery_token)),
      bearerTokenName: JSON.stringify(discovery_token),
    };
    return {
      name,
      issuer: source.issuer,
      audiences: [identity.audience].flat(),
      preset: preset && PRESETS[preset],
      maxTokenAgeMs: durationMs(identity.max_token_age ?? '24h'),
      keys: new KeySet(source, systemClock),
      webhookSecrets: identity.webhook_secrets?.map(secretReader.readSecret) ?? [],
    };
  });
}
