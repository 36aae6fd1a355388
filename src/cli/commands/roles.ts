import type { Command } from 'commander';
import { listRoles, type Role } from '../../client/index.ts';
import { formatTable, type JsonOption, printResult } from '../format.ts';

function formatRoleTable(roles: readonly Role[]): string[] {
  if (roles.length === 0) return ['No role allows you.'];
  const rows = roles.map(({ name, env, files, params, description }) => [
    name,
    [...env, ...files].join(',') || '-',
    params.join(',') || '-',
    description ?? '',
  ]);
  return formatTable([['ROLE', 'SETS', 'PARAMS', 'DESCRIPTION'], ...rows]);
}

export function addRolesCommand(program: Command): void {
  program
    .command('roles')
    .description('List the roles that you may lease')
    .option('--json', 'print JSON')
    .action(async (options: JsonOption) => printResult(await listRoles(), formatRoleTable, options));
}
