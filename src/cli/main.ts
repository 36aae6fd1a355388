import { Command } from 'commander';
import { addCheckCommand } from './commands/check.ts';
import { addExecCommand } from './commands/exec.ts';
import { addServeCommands } from './commands/serve.ts';
import { addTerraformCommands } from './commands/terraform.ts';
import { addVaultSetupCommand } from './commands/vault-setup.ts';
import { describeError, say } from './output.ts';
import { packageVersion } from './package-files.ts';

const program = new Command('sublet')
  .description(
    'Opens short-lived credentials for a run, renews them while it lives, and revokes them when it ends.',
  )
  .version(packageVersion())
  .enablePositionalOptions();

addExecCommand(program);
addServeCommands(program);
addCheckCommand(program);
addVaultSetupCommand(program);
addTerraformCommands(program);

program.parseAsync().catch((error: unknown) => {
  say(describeError(error));
  process.exitCode = 1;
});
