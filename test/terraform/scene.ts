// What the lifecycle suites share: a stack with a database role for each CLI, and a lease that an apply holds.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Login } from '../support/postgres.ts';
import type { Started } from '../support/processes.ts';
import { have } from '../support/programs.ts';
import { haveStack, startStack } from '../support/stack.ts';
import type { BrokerProcess } from '../support/sublet.ts';
import {
  ALL_CLIS,
  type Cli,
  CLIS,
  haveClis,
  homeWithProvider,
  linkProvider,
  postgresEnv,
  Workspace,
} from '../support/terraform.ts';

export const haveScene = () => haveStack() && haveClis() && have('postgresProvider');

export const TTL_MS = 4_000;

export async function startScene() {
  const roleOf = (cli: Cli) => CLIS[cli].slice(0, 4).toLowerCase();
  const stack = await startStack(
    Object.fromEntries(ALL_CLIS.map((cli) => [roleOf(cli), { ttl: `${TTL_MS / 1000}s` }])),
  );
  const HOME = await homeWithProvider();
  linkProvider(HOME, 'postgresProvider', 'cyrilgdn/postgresql');
  return {
    ...stack,
    roleOf,
    users: (cli: Cli) => stack.postgres.usersOf(roleOf(cli)),
    workspace: (cli: Cli, broker: BrokerProcess) =>
      new Workspace(cli, {
        HOME,
        ...broker.clientEnv,
        ...postgresEnv(stack.postgres.port),
        TF_VAR_role: roleOf(cli),
      }),
  };
}
export type Scene = Awaited<ReturnType<typeof startScene>>;

export const LEASE = `
variable "role" {}
provider "sublet" { heartbeat_timeout = "3s" }
ephemeral "sublet_lease" "db" { role = var.role }
`;

export function provisioner(name: string, command: string) {
  return `
resource "terraform_data" "${name}" {
  provisioner "local-exec" {
    command     = ${JSON.stringify(command)}
    environment = ephemeral.sublet_lease.db.env
  }
}
`;
}

export const LOG_IN = "psql -d orders -c 'SELECT 1'";

/** Tells the test the login. */
export const TELL = 'echo "$PGUSER $PGPASSWORD" > draft && mv draft login';

/** Goes on until `release`, or until the workspace is removed. */
export const hold = (meanwhile = 'true') => `while [ -e login ]; do ${meanwhile} || exit 1; sleep 0.1; done`;

export function toldLogin(workspace: Workspace): Login {
  const [username, password] = workspace.read('login').trim().split(' ');
  return { username, password };
}

export async function untilTold(workspace: Workspace, terraform: Started) {
  await terraform.until('the provisioner ran', () => existsSync(join(workspace.folder, 'login')));
  return toldLogin(workspace);
}

export function release(workspace: Workspace) {
  rmSync(join(workspace.folder, 'login'));
}
