import type { Command } from 'commander';
import { OperatorClient } from '../../client/operator.ts';
import { parseDuration } from '../arguments.ts';
import { collectPair, type HolderOptions } from '../operator/filters.ts';
import { blockTable, counted, print } from '../operator/views.ts';
import { say } from '../output.ts';
import { endMatching } from './runs.ts';

interface Options extends HolderOptions {
  readonly identity: string;
  /** In seconds. */
  readonly for?: number;
  readonly reason: string;
  readonly dryRun?: boolean;
}

async function block(options: Options): Promise<void> {
  const { identity, claim: claims, reason } = options;
  if (options.dryRun) return endMatching({ identity, claims, dry_run: true }, options);
  const made = await (
    await OperatorClient.connect()
  ).block({ identity, claims, reason, for_seconds: options.for });
  print(made, () => blockTable([made]), options);
  const rest = made.state === 'ending' ? ' so far, and the broker goes on' : '';
  const doubt =
    made.ended_runs === 0 && claims ? " If you expected some, check the claims against a run's receipt." : '';
  say(
    `Ended ${counted(made.ended_runs, 'run')}${rest}.${doubt} Lift the block with: sublet unblock ${made.id}`,
  );
}

export function addBlockCommands(program: Command): void {
  program
    .command('block')
    .description("End a caller's runs and refuse its new ones, as an operator")
    .requiredOption('--identity <name>', 'the identity; without --claim, all of its callers')
    .option(
      '--claim <name=value>',
      'only callers whose claim matches this value or glob; may be repeated',
      collectPair,
    )
    .option('--for <duration>', 'how long; default: until it is lifted', parseDuration)
    .requiredOption('--reason <text>', 'why, for the audit')
    .option('--dry-run', 'only list the runs that would be ended')
    .option('--json', 'print JSON')
    .action(block);

  program
    .command('blocks')
    .description('List the blocks in force')
    .option('--json', 'print JSON')
    .action(async (options: Options) =>
      print(await (await OperatorClient.connect()).blocks(), blockTable, options),
    );

  program
    .command('unblock <id>')
    .description('Lift a block')
    .option('--reason <text>', 'why, for the audit')
    .option('--json', 'print JSON')
    .action(async (id: string, options: Options) => {
      const lifted = await (await OperatorClient.connect()).unblock(id, options.reason);
      print(lifted, () => [`Lifted ${lifted.id}.`], options);
    });
}
