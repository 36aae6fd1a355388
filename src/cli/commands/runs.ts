import type { Command } from 'commander';
import { type EndRunsRequest, OperatorClient, type Run } from '../../client/operator.ts';
import {
  firstOf,
  type HolderOptions,
  type ListOptions,
  queryOf,
  withFilters,
  withListOptions,
} from '../operator/filters.ts';
import { counted, print, receiptLines, runTable } from '../operator/views.ts';
import { say, UsageError } from '../output.ts';

interface EndOptions extends HolderOptions {
  readonly all?: boolean;
  readonly dryRun?: boolean;
  readonly reason?: string;
}

export async function endMatching(request: EndRunsRequest, options: { json?: boolean }): Promise<void> {
  const runs: Run[] = [];
  for await (const page of (await OperatorClient.connect()).endRuns(request)) {
    // A page says where the next begins, so the count so far is all that is known.
    if (!request.dry_run && runs.length > 0 && page.length > 0)
      say(`Ended ${counted(runs.length, 'run')} so far.`);
    runs.push(...page);
  }
  print(runs, runTable, options);
  if (request.dry_run) say(`This would end ${counted(runs.length, 'run')}. Nothing was changed.`);
  else if (runs.length > 0)
    say(
      `Ended ${counted(runs.length, 'run')}. Any that still waits for a revocation is in: sublet runs list --state ending`,
    );
}

async function end(id: string | undefined, options: EndOptions): Promise<void> {
  const { identity, claim: claims, label: labels, role, all, dryRun, reason } = options;
  const isBulk = Boolean(identity ?? claims ?? labels ?? role ?? all);
  if (isBulk === (id !== undefined)) throw new UsageError("Give either a run's id, or filters, or --all.");
  if (id === undefined)
    return endMatching({ identity, claims, labels, role, all, dry_run: dryRun, reason }, options);
  const client = await OperatorClient.connect();
  print(await (dryRun ? client.receipt(id) : client.endRun(id, reason)), receiptLines, options);
  if (dryRun) say('Nothing was changed.');
}

export function addRunCommands(program: Command): void {
  const runs = program.command('runs').description('List, show and end runs, as an operator');

  withListOptions(runs.command('list', { isDefault: true }))
    .description('List runs, newest first')
    .action(async (options: ListOptions) => {
      const pages = (await OperatorClient.connect()).runs(queryOf(options));
      print(await firstOf(pages, options.limit), runTable, options);
    });

  runs
    .command('show <id>')
    .description("Show a run's receipt")
    .option('--json', 'print JSON')
    .action(async (id: string, options: HolderOptions) =>
      print(await (await OperatorClient.connect()).receipt(id), receiptLines, options),
    );

  withFilters(runs.command('end [id]'))
    .description('End one run, or every active run that matches')
    .option('--all', 'every active run')
    .option('--dry-run', 'only list what would be ended')
    .option('--reason <text>', 'why, for the audit')
    .action(end);
}
