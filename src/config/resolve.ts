// The second of two steps in reading a configuration: its secrets and files are read and checked. load.ts is the first.
import { randomBytes, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { Value } from 'typebox/value';
import type { StaticIdentity } from '../identity/authenticator.ts';
import type { OidcIdentity } from '../identity/oidc/identity.ts';
import {
  type ConfigIssue,
  type ConfigPath,
  FILE_TITLE,
  SECRET_TITLE,
  type SecretRef,
} from '../providers/settings.ts';
import type { RedisSettings } from '../store/redis/settings.ts';
import { parseSealingKey, SEALING_KEY_BYTES } from '../store/sealing.ts';
import { isMapping } from '../util/json.ts';
import type { TlsKeyPair } from '../util/network.ts';
import type { Schema } from './check-schema.ts';
import { checkStaticTokens, resolveOidcIdentities, resolveStaticIdentities } from './identities.ts';
import type { CheckedConfig, Config } from './load.ts';
import { ConfigFile } from './schema.ts';
import { createSecretReader, type Environment, type SecretReader } from './secret-reader.ts';
import { checkStore, resolveRedisSettings } from './store.ts';

/** A configuration together with the secrets and files that it refers to. */
export interface ResolvedConfig extends Config {
  readonly secretReader: SecretReader;
  /** The first key encrypts, and every key decrypts. */
  readonly sealingKeys: readonly [Buffer, ...Buffer[]];
  readonly staticIdentities: readonly StaticIdentity[];
  readonly oidcIdentities: readonly OidcIdentity[];
  readonly tls: TlsKeyPair | undefined;
  /** Undefined for the memory store. */
  readonly redis: RedisSettings | undefined;
}

/** Throws a `ConfigError` that lists every secret and file that is missing or malformed. */
export function resolveConfig(config: CheckedConfig, env: Environment): ResolvedConfig {
  const secretReader = createSecretReader(config.document.file, env);
  checkSecrets(config, secretReader);
  return attachSecrets(config, secretReader);
}

/** The checking half of `resolveConfig`. */
export function checkSecrets({ document, file }: CheckedConfig, secretReader: SecretReader): void {
  document.refuse(checkReferences(ConfigFile as Schema, file, [], secretReader));
  const tls = readTls(file, secretReader);
  document.refuse([
    ...checkSealingKeys(readSealingKeys(file, secretReader)),
    ...checkStaticTokens(resolveStaticIdentities(file.identities, secretReader)),
    ...checkStore(file.store, secretReader),
    ...issueIfThrows(['tls'], 'is not a PEM certificate with its key', () => tls && createSecureContext(tls)),
  ]);
}

/** The other half of `resolveConfig`, for secrets that have passed `checkSecrets`. */
export function attachSecrets(config: Config, secretReader: SecretReader): ResolvedConfig {
  const { file } = config;
  const keys = readSealingKeys(file, secretReader);
  // Only the memory store may lack keys. Its data ends with the process, so a random key is enough.
  const [firstKey = randomBytes(SEALING_KEY_BYTES), ...otherKeys] = keys.filter((key) => key !== undefined);
  return {
    ...config,
    secretReader,
    sealingKeys: [firstKey, ...otherKeys],
    staticIdentities: resolveStaticIdentities(file.identities, secretReader),
    oidcIdentities: resolveOidcIdentities(file.identities, secretReader),
    tls: readTls(file, secretReader),
    redis: file.store === 'memory' ? undefined : resolveRedisSettings(file.store, secretReader),
  };
}

function readSealingKeys(file: ConfigFile, { readSecret }: SecretReader): (Buffer | undefined)[] {
  return (file.sealing_keys ?? []).map((key) => parseSealingKey(readSecret(key)));
}

function readTls({ tls }: ConfigFile, { readFile }: SecretReader): TlsKeyPair | undefined {
  return tls && { cert: readFile(tls.cert_file), key: readFile(tls.key_file) };
}

/**
 * Tries to read every secret and file that a valid value refers to, so that a missing one stops the start and not
 * a later request. The schema marks these references with a title, which also covers each provider's settings.
 */
function checkReferences(
  schema: Schema,
  value: unknown,
  path: ConfigPath,
  reader: SecretReader,
): ConfigIssue[] {
  if (schema.title === SECRET_TITLE)
    return issueIfThrows(path, 'cannot be read', () => reader.readSecret(value as SecretRef));
  if (schema.title === FILE_TITLE) return checkFile(path, value as string, reader);

  const branch = schema.anyOf?.find((candidate) => Value.Check(candidate, value));
  if (branch) return checkReferences(branch, value, path, reader);

  const checkChild = (childSchema: Schema | false | undefined, child: unknown, key: string | number) =>
    childSchema ? checkReferences(childSchema, child, [...path, key], reader) : [];
  if (Array.isArray(value)) return value.flatMap((item, index) => checkChild(schema.items, item, index));
  if (!isMapping(value)) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    checkChild(schema.properties?.[key] ?? schema.additionalProperties, child, key),
  );
}

function checkFile(path: ConfigPath, fileName: string, { readFile }: SecretReader): ConfigIssue[] {
  const issues = issueIfThrows(path, 'cannot be read', () => readFile(fileName));
  const isCertificate = String(path.at(-1)).endsWith('cert_file');
  if (issues.length > 0 || !isCertificate) return issues;
  return issueIfThrows(path, 'holds no PEM certificate', () => new X509Certificate(readFile(fileName)));
}

/** A key that could not be parsed is undefined. */
function checkSealingKeys(keys: readonly (Buffer | undefined)[]): ConfigIssue[] {
  const message = 'must be 32 bytes in base64. Make one with: openssl rand -base64 32';
  return keys.flatMap((key, index) => (key ? [] : { path: ['sealing_keys', index], message }));
}

/** Runs `action`. If it throws, returns an issue whose message ends with the error's message. */
function issueIfThrows(path: ConfigPath, message: string, action: () => unknown): ConfigIssue[] {
  try {
    action();
    return [];
  } catch (error) {
    return [{ path, message: `${message}: ${(error as Error).message}` }];
  }
}
