import { randomBytes } from 'node:crypto';
import { inject } from 'vitest';
import { PostgresClient } from './postgres.ts';
import { addDatabaseRoles, type DatabaseRole, stackOn } from './stack.ts';
import { Valkey } from './valkey.ts';
import { VaultClient } from './vault.ts';

/**
 * A stack on the Vault and the Postgres that all test files of a suite share, with a Valkey of its own.
 *
 * Its database mount, guard role, policies and Postgres users carry a random name, so other files never see them.
 * Vault's `secret/` mount and the database `orders` are common: use paths and tables that no other file does.
 * A test that seals, stops or otherwise disturbs Vault or Postgres needs `startOwnStack`.
 */
export async function startSharedStack(databaseRoles: Record<string, DatabaseRole>, otherRoles: object = {}) {
  const { vaultAddress, postgresPort } = inject('sharedServers');
  const id = randomBytes(3).toString('hex');
  const names = { mount: `database-${id}`, guardRole: `test-${id}-run`, userPrefix: `v-token-${id}` };
  const vault = new VaultClient(vaultAddress);
  const postgres = new PostgresClient(postgresPort, names.userPrefix);
  const [valkey] = await Promise.all([
    Valkey.start(),
    addDatabaseRoles(vault, postgres, databaseRoles, names),
  ]);
  return stackOn({ vault, postgres, valkey }, names, databaseRoles, otherRoles);
}

export type SharedStack = Awaited<ReturnType<typeof startSharedStack>>;
