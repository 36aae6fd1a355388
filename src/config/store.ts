import type { ConfigPath, ConfigIssue } from '../providers/settings.ts';
import type { RedisSettings, Topology } from '../store/redis/settings.ts';
import { DEFAULT_PREFIX } from '../store/redis/keys.ts';
import { parseEndpoint, unbracket } from './addresses.ts';
import type { SecretReader } from './secret-reader.ts';
import type { ConfigFile, StoreMapping } from './schema.ts';

type RedisStore = Exclude<ConfigFile['store'], 'memory'>;

const URL_FORM =
  'must be a URL of the form redis[s]://[USER:PASSWORD@]HOST[:PORT][/DATABASE], with odd characters percent-encoded';

function asMapping(store: RedisStore): StoreMapping {
  return typeof store === 'string' || 'env' in store || 'file' in store ? { url: store } : store;
}

function parseUrl(text: string): Omit<RedisSettings, 'prefix'> | undefined {
  try {
    const url = new URL(text);
    if (
      !/^rediss?:$/.test(url.protocol) ||
      !url.hostname ||
      !/^\/?\d*$/.test(url.pathname) ||
      url.search ||
      url.hash
    )
      return undefined;
    return {
      topology: { kind: 'single', node: { host: unbracket(url.hostname), port: Number(url.port || 6379) } },
      username: decodeURIComponent(url.username) || undefined,
      password: decodeURIComponent(url.password) || undefined,
      database: Number(url.pathname.slice(1)),
      tls: url.protocol === 'rediss:' ? {} : undefined,
    };
  } catch {
    return undefined;
  }
}

/** With `outside`, a URL that is kept as a secret is checked too. */
export function checkStore(store: ConfigFile['store'], outside?: SecretReader): ConfigIssue[] {
  if (store === 'memory') return [];
  const mapping = asMapping(store);
  const { url, sentinel, cluster, database, tls } = mapping;
  const faults: ConfigIssue[] = [];
  const add = (path: ConfigPath, message: string): number =>
    faults.push({ path: ['store', ...path], message });
  if ([url, sentinel, cluster].filter(Boolean).length !== 1)
    add([], 'needs exactly one of url, sentinel and cluster');
  const urlText = typeof url === 'object' ? outside?.readSecret(url) : url;
  if (urlText !== undefined && !parseUrl(urlText)) add(mapping === store ? ['url'] : [], URL_FORM);
  if (cluster && database) add(['database'], 'must be 0 on a cluster');
  if (typeof tls === 'object' && !tls.cert_file !== !tls.key_file)
    add(['tls'], 'needs both cert_file and key_file, or neither');
  for (const [kind, group] of Object.entries({ sentinel, cluster })) {
    const position = group?.nodes.findIndex((node) => parseEndpoint(node).port > 65_535) ?? -1;
    if (position >= 0) add([kind, 'nodes', position], 'must have a port of at most 65535');
  }
  return faults;
}

function groupOf({ sentinel, cluster }: StoreMapping, secretReader: SecretReader): Topology {
  if (!sentinel) return { kind: 'cluster', nodes: cluster?.nodes.map(parseEndpoint) ?? [] };
  const password = sentinel.password && secretReader.readSecret(sentinel.password);
  return { kind: 'sentinel', ...sentinel, nodes: sentinel.nodes.map(parseEndpoint), password };
}

function tlsOf(tls: StoreMapping['tls'], secretReader: SecretReader): RedisSettings['tls'] {
  if (typeof tls !== 'object') return tls ? {} : undefined;
  const read = (path: string | undefined): string | undefined => path && secretReader.readFile(path);
  return {
    ca: read(tls.ca_cert_file),
    cert: read(tls.cert_file),
    key: read(tls.key_file),
    servername: tls.server_name,
  };
}

/** For a store that `checkStore` has passed. */
export function redisSettingsOf(store: RedisStore, secretReader: SecretReader): RedisSettings {
  const mapping = asMapping(store);
  const url = typeof mapping.url === 'object' ? secretReader.readSecret(mapping.url) : mapping.url;
  const fromUrl = url === undefined ? undefined : parseUrl(url);
  return {
    topology: fromUrl?.topology ?? groupOf(mapping, secretReader),
    username: mapping.username ?? fromUrl?.username,
    password: mapping.password ? secretReader.readSecret(mapping.password) : fromUrl?.password,
    database: mapping.database ?? fromUrl?.database,
    tls: tlsOf(mapping.tls, secretReader) ?? fromUrl?.tls,
    prefix: mapping.prefix ?? DEFAULT_PREFIX,
    replicaAck: mapping.replica_ack,
  };
}
