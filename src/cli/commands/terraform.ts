import type { Command } from 'commander';
import { type InstallOptions, installProvider } from '../delivery/install.ts';
import { lockProvider } from '../delivery/lock.ts';

export function addTerraformCommands(program: Command): void {
  const terraform = program
    .command('terraform')
    .description('Set up the provider for Terraform and OpenTofu');

  terraform
    .command('install')
    .description('Put the provider where a plain `terraform init` or `tofu init` finds it')
    .option('--dir <dir>', "a filesystem mirror to put it in, and not the user's plugin folder")
    .option('--executable <file>', "the provider's single executable, for a machine without Node")
    .action((options: InstallOptions) => void process.stdout.write(`${installProvider(options)}\n`));

  terraform
    .command('lock')
    .description(
      "Write the provider's entry in .terraform.lock.hcl, valid on every platform and in either form",
    )
    .argument('[dir...]', 'the root modules', ['.'])
    .action((folders: string[]) => {
      for (const folder of folders) process.stdout.write(`${lockProvider(folder)}\n`);
    });
}
