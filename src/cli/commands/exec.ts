import { type Command, Option } from 'commander';
import { collect, parseDuration } from '../arguments.ts';
import { execInRun, type ExecOptions, OWN_FAILURE } from '../exec/exec-in-run.ts';

export function addExecCommand(program: Command): void {
  program
    .command('exec')
    .description('Run a command with leased credentials, and revoke them once it has exited')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the command and its arguments')
    .option('--role <name>', 'lease this role and set its env for the command; may be repeated', collect)
    .option('--allow-role <name>', 'let the command open this role by itself; may be repeated', collect)
    .option(
      '--heartbeat-timeout <duration>',
      'how long the credentials outlive a killed sublet',
      parseDuration,
    )
    .option('--wait <duration>', 'how long to wait for a lock that someone else holds', parseDuration)
    .addOption(
      new Option('--on-loss <action>', 'what to do when a lease is lost')
        .choices(['warn', 'stop'])
        .default('warn'),
    )
    .option('--no-mask', "pass the command's output on without masking secrets in it")
    .option('--keep-ci-identity', "let the command get the CI job's own token too")
    .passThroughOptions()
    .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : OWN_FAILURE))
    .action(async (command: [string, ...string[]], options: ExecOptions) => {
      process.exitCode = await execInRun(command, options);
    });
}
