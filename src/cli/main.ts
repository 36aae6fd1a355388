import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { addCheckCommand } from './commands/check.ts';
import { addExecCommand } from './commands/exec.ts';
import { addServeCommands } from './commands/serve.ts';
import { addVaultSetupCommand } from './commands/vault-setup.ts';
import { describeError, say } from './output.ts';

const manifest = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

const program = new Command('sublet')
  .description(
    'Opens short-lived credentials for a run, renews them while it lives, and revokes them when it ends.',
  )
  .version(manifest.version)
  .enablePositionalOptions();

addExecCommand(program);
addServeCommands(program);
addCheckCommand(program);
addVaultSetupCommand(program);

program.parseAsync().catch((error: unknown) => {
  say(describeError(error));
  process.exitCode = 1;
});
