// Shows one Postgres login from birth to death, and then a Terraform apply, on the real programs.
import { setTimeout as sleep } from 'node:timers/promises';
import { beginRun } from '../src/client/index.ts';
import type { Login } from '../test/support/postgres.ts';
import { cleanUp } from '../test/support/processes.ts';
import { missingNotice, provide } from '../test/support/programs.ts';
import { type OwnStack, startOwnStack } from '../test/support/stack.ts';
import type { BrokerProcess } from '../test/support/sublet.ts';
import { homeWithProvider, postgresEnv, Workspace } from '../test/support/terraform.ts';

const TTL_SECONDS = 4;

function step(text: string): void {
  console.log(`\n${text}`);
}

async function showLogin(stack: OwnStack, login: Login, expected: boolean, note: string): Promise<void> {
  const accepted = await stack.postgres.accepts(login);
  console.log(`  ${note}: Postgres ${accepted ? 'accepts' : 'refuses'} the login`);
  if (accepted !== expected) throw new Error('That is not what should have happened.');
}

async function showLease(stack: OwnStack, broker: BrokerProcess): Promise<void> {
  step(`Open: a run leases a login that Vault grants for ${TTL_SECONDS} s.`);
  const run = await beginRun({ env: broker.clientEnv, roles: ['orders'] });
  const lease = await run.open('orders');
  const login = { username: String(lease.data.username), password: String(lease.data.password) };
  await showLogin(stack, login, true, login.username);

  step('Renew: the broker keeps it alive for as long as the run lives.');
  for (let seconds = 3; seconds <= 9; seconds += 3) {
    await sleep(3_000);
    await showLogin(
      stack,
      login,
      true,
      `after ${seconds} s and ${await broker.operations('renew', 'orders')} renewal(s)`,
    );
  }

  step('Revoke: the run ends.');
  const receipt = await run.end();
  await showLogin(stack, login, false, `the lease is ${receipt.leases[0]?.state}`);
  console.log(`  users left in Postgres: ${(await stack.postgres.usersOf('orders')).length}`);
}

async function showApply(stack: OwnStack, broker: BrokerProcess): Promise<void> {
  step(
    `Terraform: an apply logs in again after ${2 * TTL_SECONDS} s, with a login that Vault grants for ${TTL_SECONDS} s.`,
  );
  const env = { HOME: await homeWithProvider(), ...broker.clientEnv, ...postgresEnv(stack.postgres.port) };
  const workspace = await new Workspace('Terraform 1.15', env).init(`
    ephemeral "sublet_lease" "db" { role = "orders" }
    resource "terraform_data" "migration" {
      provisioner "local-exec" {
        command     = "psql -d orders -c 'SELECT pg_sleep(${2 * TTL_SECONDS})' && psql -d orders -c 'CREATE TABLE done ()'"
        environment = ephemeral.sublet_lease.db.env
      }
    }`);
  const { stdout } = await workspace.apply();
  for (const line of stdout.split('\n')) if (/complete|Creating/.test(line)) console.log(`  ${line}`);
  console.log(`  users left in Postgres: ${(await stack.postgres.usersOf('orders')).length}`);
}

const missing = provide(['vault', 'valkey', 'postgres', 'terraform']);
if (missing.length > 0) {
  console.error(missingNotice(missing));
  process.exit(1);
}
for (const signal of ['SIGINT', 'SIGTERM'])
  process.on(signal, () => void cleanUp().then(() => process.exit(1)));

try {
  console.log('Starting Valkey, Vault, Postgres and a broker on loopback.');
  const stack = await startOwnStack({ orders: { ttl: `${TTL_SECONDS}s` } });
  const broker = await stack.startBroker();
  await showLease(stack, broker);
  await showApply(stack, broker);
} finally {
  await cleanUp();
  step('Everything is stopped and removed.');
}
