import { type Static, type TSchema, Type } from 'typebox';
import { CATALOG } from '../../providers/catalog.ts';
import { ParamRules } from '../../providers/params.ts';
import { Duration, FilePath, MapOf, Mapping, Name, Secret, Text } from '../../providers/settings.ts';
import { LOG_LEVELS } from '../../telemetry/log.ts';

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

const Identity = Mapping({
  type: Type.Literal('static'),
  token: Secret('What the caller sends as its bearer token.'),
});

function Rules(description: string) {
  return Type.Array(Mapping({ identity: Name('An entry under identities.') }), {
    maxItems: 1_000,
    description,
  });
}

/** What `with` holds depends on the role's provider, so the loader checks it in a second pass. */
function Role<With extends TSchema>(settings: With) {
  return Mapping({
    provider: Name('An entry under providers, or the built-in token.'),
    with: Type.Optional(settings),
    params: Type.Optional(ParamRules),
    env: Type.Optional(
      MapOf(
        Text('^[A-Za-z_][A-Za-z0-9_]{0,127}$', 'a variable name of letters, digits and "_"'),
        Type.String({ minLength: 1, maxLength: 256 }),
        64,
        'Environment variables, each with the field of the secret that fills it.',
      ),
    ),
    max_leases: Type.Optional(
      Type.Integer({ minimum: 0, maximum: 10_000_000, description: 'Live at once, over all runs.' }),
    ),
    allow: Rules('Who may lease the role. No match means no.'),
    introspectors: Type.Optional(Rules("Who may check the role's tokens at POST /v1/introspect.")),
  });
}

function File<With extends TSchema>(roleSettings: With) {
  const Provider = Type.Unsafe<{ type: string }>(
    Type.Union(Object.values(CATALOG).map((type) => type.settings)),
  );
  return Type.Object(
    {
      listen: Type.Optional(
        Text(`^${HOST}?:[0-9]{1,5}$`, 'HOST:PORT, such as 127.0.0.1:8420', 'Default 127.0.0.1:8420.'),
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
      operators: Type.Optional(Rules('Who may see and end every run.')),
      roles: MapOf(Name(), Role(roleSettings), 10_000, 'What may be leased.'),
    },
    // Keys that begin with `x-` are a place for YAML anchors.
    { additionalProperties: false, patternProperties: { '^x-': {} } },
  );
}

export const ConfigFile = File(Type.Unsafe<Record<string, unknown>>({ type: 'object' }));
export type ConfigFile = Static<typeof ConfigFile>;

/** The schema for editors and other tools. */
export function publishedSchema(): object {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Sublet configuration',
    ...File(Type.Union(Object.values(CATALOG).map((type) => type.roleSettings))),
  };
}
