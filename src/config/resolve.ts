import { randomBytes, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import type { StaticIdentity } from '../identity/authenticator.ts';
import type { OidcIdentity } from '../identity/oidc/identity.ts';
import {
  type ConfigPath,
  type ConfigIssue,
  FILE_TITLE,
  SECRET_TITLE,
  type SecretRef,
} from '../providers/settings.ts';
import type { TlsMaterial } from '../server/app.ts';
import type { RedisSettings } from '../store/redis/settings.ts';
import { parseSealingKey, SEALING_KEY_BYTES } from '../store/sealing.ts';
import { findTitled } from './explain.ts';
import { oidcIdentitiesOf } from './identities.ts';
import type { Config } from './load.ts';
import { type Environment, type SecretReader, createSecretReader } from './secret-reader.ts';
import { ConfigFile } from './schema.ts';
import { checkStore, redisSettingsOf } from './store.ts';

/** A configuration with the secrets and files that it points to. */
export interface ResolvedConfig extends Config {
  readonly secretReader: SecretReader;
  readonly sealingKeys: readonly [Buffer, ...Buffer[]];
  readonly identities: readonly StaticIdentity[];
  readonly issuers: readonly OidcIdentity[];
  readonly tls: TlsMaterial | undefined;
  /** Undefined for the memory store. */
  readonly redis: RedisSettings | undefined;
}

function attempt(path: ConfigPath, problem: string, use: () => unknown): ConfigIssue[] {
  try {
    use();
    return [];
  } catch (error) {
    return [{ path, message: `${problem}: ${(error as Error).message}` }];
  }
}

function checkReadable(file: ConfigFile, secretReader: SecretReader): ConfigIssue[] {
  const secrets = findTitled(ConfigFile, file, SECRET_TITLE).flatMap(([path, secret]) =>
    attempt(path, 'cannot be read', () => secretReader.readSecret(secret as SecretRef)),
  );
  const files = findTitled(ConfigFile, file, FILE_TITLE).flatMap(([path, name]) => {
    const unreadable = attempt(path, 'cannot be read', () => secretReader.readFile(name as string));
    if (unreadable.length > 0 || !String(path.at(-1)).endsWith('cert_file')) return unreadable;
    return attempt(
      path,
      'holds no PEM certificate',
      () => new X509Certificate(secretReader.readFile(name as string)),
    );
  });
  return [...secrets, ...files];
}

function checkStaticTokens(identities: readonly StaticIdentity[]): ConfigIssue[] {
  return identities.flatMap(({ name, token }): ConfigIssue[] => {
    const path = ['identities', name, 'token'];
    const first = identities.find((other) => other.token === token);
    if (first?.name !== name)
      return [{ path, message: `is the same as that of "${first?.name}". Give each identity its own` }];
    if (/^[!-~]{1,4096}$/.test(token)) return [];
    return [
      { path, message: 'must be up to 4096 ASCII characters without spaces, to fit an Authorization header' },
    ];
  });
}

/** Throws a `ConfigError` that lists what is missing or malformed. */
export function resolveConfig(config: Config, env: Environment): ResolvedConfig {
  const { document, file } = config;
  const secretReader = createSecretReader(document.file, env);
  document.refuse(checkReadable(file, secretReader));

  const keys = (file.sealing_keys ?? []).map((key) => parseSealingKey(secretReader.readSecret(key)));
  const identities = Object.entries(file.identities).flatMap(([name, identity]) =>
    identity.type === 'static' ? { name, token: secretReader.readSecret(identity.token) } : [],
  );
  const tls = file.tls && {
    cert: secretReader.readFile(file.tls.cert_file),
    key: secretReader.readFile(file.tls.key_file),
  };
  document.refuse([
    ...keys.flatMap((key, position) =>
      key
        ? []
        : {
            path: ['sealing_keys', position],
            message: 'must be 32 bytes in base64. Make one with: openssl rand -base64 32',
          },
    ),
    ...checkStaticTokens(identities),
    ...checkStore(file.store, secretReader),
    ...attempt(['tls'], 'is not a PEM certificate with its key', () => tls && createSecureContext(tls)),
  ]);

  // What the memory store seals is gone with the process, so its key may be too.
  const [firstKey = randomBytes(SEALING_KEY_BYTES), ...olderKeys] = keys.filter((key) => key !== undefined);
  const redis = file.store === 'memory' ? undefined : redisSettingsOf(file.store, secretReader);
  return {
    ...config,
    secretReader,
    sealingKeys: [firstKey, ...olderKeys],
    identities,
    issuers: oidcIdentitiesOf(file.identities, secretReader),
    tls,
    redis,
  };
}
