import { type Static, type TSchema, Type } from 'typebox';
import { CATALOG } from '../providers/catalog.ts';
import { ParamRules } from '../providers/params.ts';
import { Duration, FilePath, MapOf, Mapping, Name, Secret, Text } from '../providers/settings.ts';
import { REPLICA_ACKS } from '../store/redis/settings.ts';
import { LOG_LEVELS } from '../telemetry/log.ts';
import { Identity } from './identities.ts';

const HOST = '(\\[[0-9A-Fa-f:.]+\\]|[A-Za-z0-9_.-]+)';

const Nodes = Type.Array(Text(`^${HOST}:[0-9]{1,5}$`, 'HOST:PORT'), { minItems: 1, maxItems: 64 });
const RedisUrl = Text('^rediss?://', 'a URL such as redis://127.0.0.1:6379');

const StoreMapping = Mapping({
  url: Type.Optional(Type.Union([RedisUrl, Secret('A Redis URL.')])),
  sentinel: Type.Optional(
    Mapping({
      name: Type.String({
        minLength: 1,
        description: 'The name under which the sentinels know the primary.',
      }),
      nodes: Nodes,
      username: Type.Optional(Type.String()),
      password: Type.Optional(Secret("The sentinels' own password.")),
    }),
  ),
  cluster: Type.Optional(Mapping({ nodes: Nodes })),
  username: Type.Optional(Type.String()),
  password: Type.Optional(Secret("Redis's password.")),
  database: Type.Optional(Type.Integer({ minimum: 0, maximum: 9_999 })),
  tls: Type.Optional(
    Type.Union([
      Type.Boolean(),
      Mapping({
        ca_cert_file: Type.Optional(FilePath("PEM certificates to trust, in place of the system's.")),
        cert_file: Type.Optional(FilePath("The broker's client certificate.")),
        key_file: Type.Optional(FilePath("The client certificate's key.")),
        server_name: Type.Optional(
          Type.String({ description: "The name to expect in Redis's certificate." }),
        ),
      }),
    ]),
  ),
  replica_ack: Type.Optional(
    Type.Enum([...REPLICA_ACKS], {
      default: 'auto',
      description:
        'When a Redis replica must have a run or a lease before its caller does. auto: if there is one.',
    }),
  ),
  prefix: Type.Optional(Name('Begins every key. Brokers that share it share their runs. Default sublet.')),
});
export type StoreMapping = Static<typeof StoreMapping>;

const Store = Type.Union([Type.Literal('memory'), RedisUrl, Secret('A Redis URL.'), StoreMapping], {
  description: 'Where runs and leases are kept.',
  'x-expected': 'memory, a URL such as redis://127.0.0.1:6379, a secret, or a mapping',
});

const Runs = Mapping({
  heartbeat_timeout: Type.Optional(Duration('For a run that asks for none. Default 30s.')),
  max_heartbeat_timeout: Type.Optional(Duration('The longest that a run may ask for. Default 1h.')),
  max_duration: Type.Optional(Duration('A run ends after this long at the latest. Default 6h.')),
  max_leases_per_run: Type.Optional(
    Type.Integer({ minimum: 1, maximum: 1_000, default: 100, description: 'Live at once.' }),
  ),
  retention: Type.Optional(Duration("How long an ended run's receipt is kept. Default 24h.")),
  open_wait: Type.Optional(Duration('How long an open keeps its caller waiting before a 503. Default 8s.')),
});

export const MAX_ROLES = 10_000;

const ruleFields = {
  identity: Name('An entry under identities.'),
  claims: Type.Optional(
    Type.Unsafe<Record<string, unknown>>({
      type: 'object',
      description: 'Values, globs, lists of them, or nested claims. All must match.',
    }),
  ),
};

const Vars = MapOf(
  Text('^[A-Za-z0-9_-]{1,64}$', 'a name of letters, digits, "_" and "-"'),
  Type.Union([Type.String(), Type.Number(), Type.Boolean()]),
  32,
  "For the role's with, as {{ vars.NAME }}.",
);

function Rules<Rule extends TSchema>(rule: Rule, description: string) {
  return Type.Array(rule, { maxItems: 1_000, description });
}

function Variables(description: string) {
  const name = Text('^[A-Za-z_][A-Za-z0-9_]{0,127}$', 'a variable name of letters, digits and "_"');
  return MapOf(name, Type.String({ minLength: 1, maxLength: 256 }), 64, description);
}

/** What `with` holds depends on the role's provider, so the loader checks it in a second pass. */
function Role<With extends TSchema>(settings: With) {
  return Mapping({
    description: Type.Optional(
      Type.String({ maxLength: 256, description: 'Shown to those who may lease it.' }),
    ),
    provider: Name('An entry under providers, or the built-in token.'),
    with: Type.Optional(settings),
    params: Type.Optional(ParamRules),
    env: Type.Optional(Variables('Environment variables, each with the field of the secret that fills it.')),
    files: Type.Optional(
      Variables('Environment variables, each naming a file that holds a field of the secret.'),
    ),
    public_fields: Type.Optional(
      Type.Array(Type.String({ minLength: 1, maxLength: 64 }), {
        maxItems: 8,
        uniqueItems: true,
        description:
          'Fields of the secret that are not secret. They are stored, audited and shown to operators.',
      }),
    ),
    max_leases: Type.Optional(
      Type.Integer({ minimum: 0, maximum: 10_000_000, description: 'Live at once, over all runs.' }),
    ),
    allow: Rules(
      Mapping({ ...ruleFields, vars: Type.Optional(Vars) }),
      'Who may lease the role. No match means no.',
    ),
    introspectors: Type.Optional(
      Rules(Mapping(ruleFields), "Who may check the role's tokens at POST /v1/introspect."),
    ),
  });
}

/** Keys that begin with `x-` are a place for YAML anchors. */
const WITH_ANCHORS = { additionalProperties: false, patternProperties: { '^x-': {} } };

function File<With extends TSchema>(roleSettings: With) {
  const Provider = Type.Unsafe<{ type: string }>(
    Type.Union(Object.values(CATALOG).map((type) => type.settings)),
  );
  return Type.Object(
    {
      listen: Type.Optional(
        Text(`^${HOST}?:[0-9]{1,5}$`, 'HOST:PORT, such as 127.0.0.1:8420', 'Default 127.0.0.1:8420.'),
      ),
      metrics_listen: Type.Optional(
        Text(
          `^${HOST}?:[0-9]{1,5}$`,
          'HOST:PORT, such as 127.0.0.1:8421',
          'Serve /metrics here, and not on listen.',
        ),
      ),
      audit: Type.Optional(
        Type.Union(
          [Type.Enum(['stdout', 'stderr', 'off']), Mapping({ file: Type.String({ minLength: 1 }) })],
          {
            description: 'Where audit events go. Default stdout.',
            'x-expected': 'stdout, stderr, off or { file: PATH }',
          },
        ),
      ),
      tls: Type.Optional(
        Mapping({ cert_file: FilePath('The PEM certificate chain.'), key_file: FilePath('Its PEM key.') }),
      ),
      log_level: Type.Optional(Type.Enum([...LOG_LEVELS], { default: 'info' })),
      store: Store,
      sealing_keys: Type.Optional(
        Type.Array(Secret('32 bytes in base64.'), {
          minItems: 1,
          maxItems: 8,
          description: 'The first seals; all open.',
        }),
      ),
      runs: Type.Optional(Runs),
      providers: Type.Optional(MapOf(Name(), Provider, 100, 'Sources of credentials.')),
      identities: MapOf(Name(), Identity, 1_000, 'Ways to authenticate callers.'),
      operators: Type.Optional(Rules(Mapping(ruleFields), 'Who may see and end every run.')),
      roles: Type.Optional(MapOf(Name(), Role(roleSettings), MAX_ROLES, 'What may be leased.')),
      include: Type.Optional(
        Type.Union([Type.String(), Type.Array(Type.String(), { maxItems: 32 })], {
          description: 'Folders of files with more roles.',
        }),
      ),
    },
    WITH_ANCHORS,
  );
}

const AnySettings = Type.Unsafe<Record<string, unknown>>({ type: 'object' });

const RoleEntry = Role(AnySettings);
export type RoleEntry = Static<typeof RoleEntry>;

/** A file in an included folder. */
export const RolesFile = Type.Object({ roles: MapOf(Name(), RoleEntry, MAX_ROLES, '') }, WITH_ANCHORS);
export type RolesFile = Static<typeof RolesFile>;

export const ConfigFile = File(AnySettings);
export type ConfigFile = Static<typeof ConfigFile>;

/** The loader checks such text once it is filled. An editor can only let it pass. */
function allowingPlaceholders(schema: TSchema): TSchema {
  const text = JSON.stringify(schema, (key, value: unknown) =>
    key === 'pattern' && typeof value === 'string' ? `${value}|\\{\\{` : value,
  );
  return JSON.parse(text) as TSchema;
}

/** The schema for editors and other tools. */
export function publishedSchema(): object {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Sublet configuration',
    ...File(Type.Union(Object.values(CATALOG).map((type) => allowingPlaceholders(type.roleSettings)))),
  };
}
