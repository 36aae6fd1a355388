import { type Command, Option } from 'commander';

interface Options {
  readonly config: string;
  readonly format: 'shell' | 'terraform';
  readonly provider?: string;
}

export function addVaultSetupCommand(program: Command): void {
  program
    .command('vault-setup')
    .description('Print the least Vault policies and token role that a configuration needs')
    .requiredOption('--config <file>', 'the configuration file')
    .addOption(
      new Option('--format <format>', 'what to print').choices(['shell', 'terraform']).default('shell'),
    )
    .option('--provider <name>', 'which provider, if the file has several Vaults')
    .action(async ({ config, format, provider }: Options) => {
      const { loadConfig, vaultSetup } = await import('../../daemon/index.ts');
      process.stdout.write(vaultSetup(loadConfig(config), format, provider));
    });
}
