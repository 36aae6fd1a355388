// What the tests of a lease's life under Terraform share: a stack, and pieces of HCL and shell that use a lease.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Login } from '../support/postgres.ts';
import type { Started } from '../support/processes.ts';
import { have } from '../support/programs.ts';
import { startSharedStack } from '../support/shared-stack.ts';
import { type DatabaseRole, haveStack } from '../support/stack.ts';
import type { BrokerProcess } from '../support/sublet.ts';
import { type Cli, homeWithProvider, linkProvider, postgresEnv, Workspace } from '../support/terraform.ts';
import { haveClis } from './clis.ts';

export const haveScene = () => haveStack() && haveClis() && have('postgresProvider');

export const TTL_MS = 4_000;

/** The database role that a workspace leases, unless it is given another. */
export const ROLE = 'orders';

export async function startScene(cli: Cli, moreRoles: Record<string, DatabaseRole> = {}) {
  const roles = { [ROLE]: { ttl: `${TTL_MS / 1000}s` }, ...moreRoles };
  const [stack, HOME] = await Promise.all([startSharedStack(roles), homeWithProvider()]);
  linkProvider(HOME, 'postgresProvider', 'cyrilgdn/postgresql');
  return {
    ...stack,
    users: (role = ROLE) => stack.postgres.usersOf(role),
    workspace: (broker: BrokerProcess, role = ROLE) =>
      new Workspace(cli, {
        HOME,
        ...broker.clientEnv,
        ...postgresEnv(stack.postgres.port),
        TF_VAR_role: role,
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

/** A command that writes the leased login to a file, where `toldLogin` reads it. */
export const TELL = 'echo "$PGUSER $PGPASSWORD" > draft && mv draft login';

/** A command that repeats `meanwhile` until `release` is called or the workspace is removed. */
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
