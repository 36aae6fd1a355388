import type { Command } from 'commander';
import { type Lease, OperatorClient } from '../../client/operator.ts';
import { firstOf, type ListOptions, queryOf, withListOptions } from '../operator/filters.ts';
import { leaseLines, leaseTable, print } from '../operator/views.ts';
import { printJson, printLines, say } from '../output.ts';

const MAX_FOUND = 20;

interface Options {
  readonly json?: boolean;
  readonly reason: string;
}

function report(lease: Lease, options: Options): void {
  print(lease, leaseLines, options);
  if (lease.state === 'released') say('Its provider cannot revoke it, so it works until it expires.');
  if (lease.state !== 'revoking' && lease.state !== 'stuck') return;
  say('It is not revoked yet, and the broker keeps trying.');
  process.exitCode = 1;
}

async function find(name: string, { json }: Options): Promise<void> {
  const client = await OperatorClient.connect();
  const leases = await firstOf(client.leases({ find: name }), MAX_FOUND);
  const found = await Promise.all(
    leases.map(async (lease) => {
      // A late mint may have outlived its run.
      const run = await client.receipt(lease.run_id).catch(() => undefined);
      return { ...lease, url: run?.url ?? null };
    }),
  );
  if (json) printJson(found);
  else printLines(found.flatMap((lease, position) => [...(position > 0 ? [''] : []), ...leaseLines(lease)]));
  if (found.length > 0) return;
  say(
    "No lease that is still kept goes by that name. A field counts only if it is among its role's public_fields.",
  );
  process.exitCode = 1;
}

export function addLeaseCommands(program: Command): void {
  const leases = program.command('leases').description('List, find and revoke leases, as an operator');
  const command = (usage: string, description: string): Command =>
    leases.command(usage).description(description).option('--json', 'print JSON');

  withListOptions(leases.command('list', { isDefault: true }))
    .description('List leases, newest first')
    .option('--run <id>', "only this run's")
    .action(async (options: ListOptions & { run?: string }) => {
      const pages = (await OperatorClient.connect()).leases({ ...queryOf(options), run_id: options.run });
      print(await firstOf(pages, options.limit), leaseTable, options);
    });

  command(
    'find <name>',
    'Find the job behind a Vault lease id, or behind a public field such as a username',
  ).action(find);

  command('show <id>', 'Show a lease').action(async (id: string, options: Options) =>
    print(await (await OperatorClient.connect()).lease(id), leaseLines, options),
  );

  command('revoke <id>', 'Revoke a lease. Its run goes on')
    .option('--reason <text>', 'why, for the audit')
    .action(async (id: string, options: Options) =>
      report(await (await OperatorClient.connect()).revoke(id, options.reason), options),
    );

  const remedies = {
    retry: 'Try to revoke a stuck lease again, now',
    abandon: 'Give up on a stuck lease, which may still work',
  };
  for (const action of ['retry', 'abandon'] as const) {
    command(`${action} <id>`, remedies[action])
      .requiredOption('--reason <text>', 'why, for the audit')
      .action(async (id: string, options: Options) =>
        report(await (await OperatorClient.connect()).settleStuck(action, id, options.reason), options),
      );
  }
}
