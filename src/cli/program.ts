import { Command } from 'commander';
import { addAwsCredentialsCommand } from './commands/aws-credentials.ts';
import { addExecCommand } from './commands/exec.ts';
import { addRolesCommand } from './commands/roles.ts';
import { addTerraformCommands } from './commands/terraform.ts';
import { describeError, say } from './output.ts';
import { packageVersion } from './package-files.ts';

/** The commands that need nothing of the daemon. The GitHub Action carries only these. */
export function createClientProgram(): Command {
  const program = new Command('sublet')
    .description(
      'Opens short-lived credentials for a run, renews them while it lives, and revokes them when it ends.',
    )
    .version(packageVersion())
    .enablePositionalOptions();
  addExecCommand(program);
  addAwsCredentialsCommand(program);
  addRolesCommand(program);
  addTerraformCommands(program);
  return program;
}

export function runProgram(program: Command, args: readonly string[]): void {
  program.parseAsync(args, { from: 'user' }).catch((error: unknown) => {
    say(describeError(error));
    process.exitCode = 1;
  });
}
