import type { Command } from 'commander';
import { listRoles, type Role } from '../../client/index.ts';
import { printJson, printLines, tableOf } from '../output.ts';

function linesOf(roles: readonly Role[]): string[] {
  return tableOf([
    ['ROLE', 'SETS', 'PARAMS', 'DESCRIPTION'],
    ...roles.map(({ name, env, files, params, description }) => [
      name,
      [...env, ...files].join(',') || '-',
      params.join(',') || '-',
      description ?? '',
    ]),
  ]);
}

export function addRolesCommand(program: Command): void {
  program
    .command('roles')
    .description('List the roles that you may lease')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const roles = await listRoles();
      if (json) printJson(roles);
      else printLines(roles.length > 0 ? linesOf(roles) : ['No role allows you.']);
    });
}
