// Real Vault, Postgres and Valkey, set up as docs/providers/vault.md says.
import { randomBytes } from 'node:crypto';
import { codeBlocks } from './docs.ts';
import { Postgres } from './postgres.ts';
import { mustRun } from './processes.ts';
import { have } from './programs.ts';
import { baseConfig, BrokerProcess, LAPTOP, SUBLET, writeConfig } from './sublet.ts';
import { Valkey } from './valkey.ts';
import { Vault } from './vault.ts';

export const haveStack = () => have('vault', 'postgres', 'valkey');

export interface DatabaseRole {
  ttl: string;
  maxTtl?: string;
  /** Makes each mint take this long. */
  mintSeconds?: number;
  revokeSeconds?: number;
}

export function vaultProvider(vault: Vault, overrides: object = {}) {
  const auth = { method: 'token', token: { env: 'VAULT_TOKEN' } };
  return {
    type: 'vault',
    address: vault.address,
    auth,
    guard: { token_role: 'sublet-run', ttl: '5m' },
    ...overrides,
  };
}

export function vaultRole(path: string, rest: any = {}) {
  return { provider: 'vault', allow: LAPTOP, ...rest, with: { path, ...rest.with } };
}

/** Pipes `sublet vault-setup` into a shell, and returns a token that has only the policy that it printed. */
export async function applyVaultSetup(vault: Vault, config: object) {
  const script = await mustRun(process.execPath, [SUBLET, 'vault-setup', '--config', writeConfig(config)]);
  await mustRun('sh', [], { input: script, env: vault.env });
  const { auth } = await vault.write('auth/token/create-orphan', {
    policies: ['sublet-broker'],
    period: '1h',
  });
  return auth.client_token as string;
}

export async function setUpDatabase(vault: Vault, postgres: Postgres, roles: Record<string, DatabaseRole>) {
  const [preparation, creation, revocation] = codeBlocks('docs/providers/vault.md', 'sql');
  await postgres.query(preparation);
  await vault.write('sys/mounts/database', { type: 'database' });
  for (const [name, { ttl, maxTtl = '1h', mintSeconds, revokeSeconds }] of Object.entries(roles)) {
    // A connection mints for one caller at a time, so a slow role must not share one.
    await vault.write(`database/config/${name}`, {
      plugin_name: 'postgresql-database-plugin',
      connection_url: `postgresql://{{username}}:{{password}}@127.0.0.1:${postgres.port}/orders?sslmode=disable`,
      username: 'vault',
      password: 'change-me',
      allowed_roles: [name],
    });
    await vault.write(`database/roles/${name}`, {
      db_name: name,
      creation_statements: [...(mintSeconds ? [`SELECT pg_sleep(${mintSeconds})`] : []), creation],
      revocation_statements: [...(revokeSeconds ? [`SELECT pg_sleep(${revokeSeconds})`] : []), revocation],
      default_ttl: ttl,
      max_ttl: maxTtl,
    });
  }
}

/** Each database role becomes a Sublet role of the same name. Keep the names apart in their first 8 characters. */
export async function startStack(databaseRoles: Record<string, DatabaseRole>, otherRoles: object = {}) {
  const [vault, postgres, valkey] = await Promise.all([Vault.start(), Postgres.start(), Valkey.start()]);
  await setUpDatabase(vault, postgres, databaseRoles);
  const env = { PGUSER: 'username', PGPASSWORD: 'password' };
  const roles = {
    ...Object.fromEntries(
      Object.keys(databaseRoles).map((name) => [name, vaultRole(`database/creds/${name}`, { env })]),
    ),
    ...otherRoles,
  };

  /** Each call gets a part of Valkey to itself. Brokers that share the result are replicas. */
  function config({ guardTtl = '5m', provider = {}, ...overrides }: any = {}) {
    return baseConfig({
      store: { url: valkey.url, prefix: `test-${randomBytes(4).toString('hex')}` },
      providers: {
        vault: vaultProvider(vault, { guard: { token_role: 'sublet-run', ttl: guardTtl }, ...provider }),
      },
      roles,
      ...overrides,
    });
  }

  const brokerEnv = { VAULT_TOKEN: await applyVaultSetup(vault, config()) };
  const startBroker = (brokerConfig: object = config(), extraEnv: object = {}) =>
    BrokerProcess.start(brokerConfig, { ...brokerEnv, ...extraEnv });

  /** True while Postgres is inside a slow role's creation statement. */
  async function isMinting(role: string) {
    const query = `SELECT pg_sleep(${databaseRoles[role].mintSeconds})`;
    return (
      (await postgres.query(`SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query = '${query}'`))
        .length > 0
    );
  }

  return { vault, postgres, valkey, config, brokerEnv, startBroker, isMinting };
}

export type Stack = Awaited<ReturnType<typeof startStack>>;
