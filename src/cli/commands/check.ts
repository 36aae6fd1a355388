import type { Command } from 'commander';

function printFinding(level: string, subject: string, message: string): void {
  process.stdout.write(`${level.padEnd(7)}  ${subject}: ${message}\n`);
}

async function check({ config: path, offline }: { config: string; offline?: boolean }): Promise<void> {
  const { checkServices, loadConfig, resolveConfig } = await import('../../daemon/index.ts');
  const config = loadConfig(path);
  const resolved = offline ? undefined : resolveConfig(config, process.env);
  printFinding('ok', 'config', `${path} is valid. Roles: ${config.roles.length}.`);
  if (!resolved) return;
  for await (const { level, subject, message } of checkServices(resolved)) {
    printFinding(level, subject, message);
    if (level === 'error') process.exitCode = 1;
  }
}

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('Check a configuration file, and then the store and the providers that it names')
    .requiredOption('--config <file>', 'the configuration file (required)')
    .option('--offline', 'check only the file, without reading secrets or connecting to anything')
    .action(check);
}
