// The `store` section: its checks, and the Redis settings that follow from it.
import { type ConfigIssue, type SecretRef, under } from '../providers/settings.ts';
import { DEFAULT_PREFIX } from '../store/redis/keys.ts';
import type { RedisSettings, Topology } from '../store/redis/settings.ts';
import { checkPort, parseEndpoint, unbracket } from './addresses.ts';
import type { ConfigFile, StoreMapping } from './schema.ts';
import type { SecretReader } from './secret-reader.ts';

type RedisStore = Exclude<ConfigFile['store'], 'memory'>;

const DEFAULT_REDIS_PORT = 6379;

const INVALID_URL =
  'must be a URL of the form redis[s]://[USER:PASSWORD@]HOST[:PORT][/DATABASE], with special characters percent-encoded';

/** `store: URL` and `store: SECRET` are short for `store: { url: ... }`. */
function isShortForm(store: RedisStore): store is string | SecretRef {
  return typeof store === 'string' || 'env' in store || 'file' in store;
}

function asMapping(store: RedisStore): StoreMapping {
  return isShortForm(store) ? { url: store } : store;
}

/** The settings that a Redis URL holds. Undefined if the URL is malformed. */
function parseRedisUrl(text: string): Omit<RedisSettings, 'prefix'> | undefined {
  try {
    const { protocol, username, password, hostname, port, pathname, search, hash } = new URL(text);
    const isValid = /^rediss?:$/.test(protocol) && hostname && /^\/?\d*$/.test(pathname) && !search && !hash;
    if (!isValid) return undefined;
    const node = { host: unbracket(hostname), port: Number(port || DEFAULT_REDIS_PORT) };
    return {
      topology: { kind: 'single', node },
      username: decodeURIComponent(username) || undefined,
      password: decodeURIComponent(password) || undefined,
      database: Number(pathname.slice(1)),
      tls: protocol === 'rediss:' ? {} : undefined,
    };
  } catch {
    return undefined;
  }
}

/** A URL that is kept as a secret is checked only if `secretReader` is given. */
export function checkStore(store: ConfigFile['store'], secretReader?: SecretReader): ConfigIssue[] {
  if (store === 'memory') return [];
  const { url, sentinel, cluster, database, tls } = asMapping(store);
  const issues: ConfigIssue[] = [];
  if ([url, sentinel, cluster].filter(Boolean).length !== 1)
    issues.push({ path: [], message: 'needs exactly one of url, sentinel and cluster' });
  const urlText = typeof url === 'object' ? secretReader?.readSecret(url) : url;
  if (urlText !== undefined && !parseRedisUrl(urlText))
    issues.push({ path: isShortForm(store) ? [] : ['url'], message: INVALID_URL });
  if (cluster && database) issues.push({ path: ['database'], message: 'must be 0 on a cluster' });
  if (typeof tls === 'object' && Boolean(tls.cert_file) !== Boolean(tls.key_file))
    issues.push({ path: ['tls'], message: 'needs both cert_file and key_file, or neither' });
  for (const [key, nodes = []] of Object.entries({ sentinel: sentinel?.nodes, cluster: cluster?.nodes }))
    issues.push(...nodes.flatMap((node, index) => checkPort([key, 'nodes', index], node)));
  return under(['store'], issues);
}

/** The topology of a store that has `sentinel` or `cluster` in place of a URL. */
function resolveTopology({ sentinel, cluster }: StoreMapping, { readSecret }: SecretReader): Topology {
  if (!sentinel) return { kind: 'cluster', nodes: cluster?.nodes.map(parseEndpoint) ?? [] };
  const password = sentinel.password && readSecret(sentinel.password);
  return { kind: 'sentinel', ...sentinel, nodes: sentinel.nodes.map(parseEndpoint), password };
}

function resolveTls({ tls }: StoreMapping, { readFile }: SecretReader): RedisSettings['tls'] {
  if (typeof tls !== 'object') return tls ? {} : undefined;
  return {
    ca: tls.ca_cert_file && readFile(tls.ca_cert_file),
    cert: tls.cert_file && readFile(tls.cert_file),
    key: tls.key_file && readFile(tls.key_file),
    servername: tls.server_name,
  };
}

/** Reads the secrets and files of a store that has passed `checkStore`. A key of the mapping overrides the URL. */
export function resolveRedisSettings(store: RedisStore, secretReader: SecretReader): RedisSettings {
  const mapping = asMapping(store);
  const url = typeof mapping.url === 'object' ? secretReader.readSecret(mapping.url) : mapping.url;
  const fromUrl = url === undefined ? undefined : parseRedisUrl(url);
  return {
    topology: fromUrl?.topology ?? resolveTopology(mapping, secretReader),
    username: mapping.username ?? fromUrl?.username,
    password: mapping.password ? secretReader.readSecret(mapping.password) : fromUrl?.password,
    database: mapping.database ?? fromUrl?.database,
    tls: resolveTls(mapping, secretReader) ?? fromUrl?.tls,
    prefix: mapping.prefix ?? DEFAULT_PREFIX,
    replicaAck: mapping.replica_ack,
  };
}
