import { type Static, Type } from 'typebox';
import type { RoleSettings } from '../provider-type.ts';
import { ANY_CLAIM, Duration, FilePath, Mapping, Name, Secret, Text, trimSlash, Url } from '../settings.ts';
import { durationMs } from '../../util/duration.ts';

/** An allow-list, because `..`, `%`, `\`, `?` and `#` all lead out of a path, and `*` and `+` widen a policy. */
const SEGMENT = '[A-Za-z0-9_][A-Za-z0-9_.@:=~-]{0,127}';

function VaultPath(description: string): ReturnType<typeof Text> {
  const expected = 'a path such as database/creds/orders: up to 16 segments of letters, digits and "_.@:=~-"';
  return Text(`^${SEGMENT}(/${SEGMENT}){0,15}/?$`, expected, description);
}

const Auth = Type.Union([
  Mapping({ method: Type.Literal('token'), token: Secret("The broker's Vault token.") }),
  Mapping({
    method: Type.Literal('approle'),
    role_id: Type.Union([Type.String({ minLength: 1 }), Secret('The role id.')]),
    secret_id: Secret('The secret id.'),
    mount: Type.Optional(VaultPath('Where the auth method is mounted. Default approle.')),
  }),
  Mapping({
    method: Type.Literal('kubernetes'),
    role: Type.String({ minLength: 1, description: "The auth method's role." }),
    token: Type.Optional(Secret("The service account token. Default: the pod's own.")),
    mount: Type.Optional(VaultPath('Where the auth method is mounted. Default kubernetes.')),
  }),
]);
export type VaultAuth = Static<typeof Auth>;

export const VaultSettings = Mapping({
  type: Type.Literal('vault'),
  address: Url('https://vault.example.com:8200'),
  namespace: Type.Optional(VaultPath('The Vault namespace of every request.')),
  ca_cert_file: Type.Optional(FilePath("PEM certificates to trust for Vault, in place of the system's.")),
  auth: Auth,
  guard: Type.Optional(
    Mapping({
      token_role: Type.Optional(Name('The token role that guards are made from. Default sublet-run.')),
      ttl: Type.Optional(Duration('How long guarded credentials outlive a destroyed broker. Default 5m.')),
    }),
  ),
  timeout: Type.Optional(Duration('For logins, renewals and guards. Default 5s.')),
  revoke_timeout: Type.Optional(Duration('For one attempt at a revocation. Default 30s.')),
  mint_timeout: Type.Optional(
    Duration("For a mint. Keep it above Vault's max_request_duration. Default 100s."),
  ),
});
export type VaultSettings = Static<typeof VaultSettings>;

export const VaultWith = Mapping({
  path: VaultPath('The path to mint from.'),
  method: Type.Optional(
    Type.Enum(['GET', 'POST', 'PUT', 'get', 'post', 'put'], {
      description: 'Default: POST with a body, with params, or for a token; otherwise GET.',
    }),
  ),
  body: Type.Optional(
    Type.Record(Type.String(), Type.Unknown(), { description: 'Fixed fields of the request.' }),
  ),
  settle: Type.Optional(Duration('How long a new credential needs before it works. It is delivered then.')),
  revocable: Type.Optional(
    Type.Boolean({
      description:
        'False if revoking the lease does not stop the credential. True to refuse one that cannot be revoked.',
    }),
  ),
});
export type VaultRole = RoleSettings<Static<typeof VaultWith>>;

export function guardRoleOf(settings: VaultSettings): string {
  return settings.guard?.token_role ?? 'sublet-run';
}

export function guardTtlMsOf(settings: VaultSettings): number {
  return durationMs(settings.guard?.ttl ?? '5m');
}

export function timeoutsOf(settings: VaultSettings): { requestMs: number; revokeMs: number; mintMs: number } {
  return {
    requestMs: durationMs(settings.timeout ?? '5s'),
    revokeMs: durationMs(settings.revoke_timeout ?? '30s'),
    mintMs: durationMs(settings.mint_timeout ?? '100s'),
  };
}

export function pathOf(role: VaultRole): string {
  return trimSlash(role.with.path);
}

/** The path as a policy has it. Vault's `+` stands for one whole segment. */
export function policyPathOf(role: VaultRole): string {
  return pathOf(role)
    .split('/')
    .map((segment) => (segment.includes(ANY_CLAIM) ? '+' : segment))
    .join('/');
}

export function mintsTokens(role: VaultRole): boolean {
  return pathOf(role).startsWith('auth/token/create');
}

export function methodOf(role: VaultRole): 'GET' | 'POST' {
  if (role.with.method) return role.with.method.toUpperCase() === 'GET' ? 'GET' : 'POST';
  return role.with.body || Object.keys(role.params).length > 0 || mintsTokens(role) ? 'POST' : 'GET';
}

/** Engines end their paths in a verb and a name, as in `creds/orders`. What comes before is the mount. */
export function mountOf(role: VaultRole): string {
  if (mintsTokens(role)) return 'auth/token';
  const segments = pathOf(role).split('/');
  const firstOpen = [...segments, ANY_CLAIM].findIndex((segment) => segment.includes(ANY_CLAIM));
  return segments.slice(0, Math.max(Math.min(segments.length - 2, firstOpen), 1)).join('/');
}
