import type { Command } from 'commander';
import { listRoles, type Role } from '../../client/index.ts';
import { printLines } from '../output.ts';

function tableOf(roles: readonly Role[]): string[] {
  const rows = [
    ['ROLE', 'SETS', 'PARAMS', 'DESCRIPTION'],
    ...roles.map(({ name, env, files, params, description }) => [
      name,
      [...env, ...files].join(',') || '-',
      params.join(',') || '-',
      description ?? '',
    ]),
  ];
  const widthOf = (column: number): number =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = [0, 1, 2].map(widthOf);
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function addRolesCommand(program: Command): void {
  program
    .command('roles')
    .description('List the roles that you may lease')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const roles = await listRoles();
      if (json) printLines([JSON.stringify(roles)]);
      else printLines(roles.length > 0 ? tableOf(roles) : ['No role allows you.']);
    });
}
