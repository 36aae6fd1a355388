import type { Command } from 'commander';

function report(level: string, subject: string, message: string): void {
  process.stdout.write(`${level.padEnd(7)}  ${subject}: ${message}\n`);
}

async function check({ config: path, offline }: { config: string; offline?: boolean }): Promise<void> {
  const { checkServices, loadConfig, resolveConfig } = await import('../../daemon/index.ts');
  const config = loadConfig(path);
  const resolved = offline ? undefined : resolveConfig(config, process.env);
  report('ok', 'config', `${path} is valid. Roles: ${config.roles.length}.`);
  if (!resolved) return;
  for await (const { level, subject, message } of checkServices(resolved)) {
    report(level, subject, message);
    if (level === 'error') process.exitCode = 1;
  }
}

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('Check a configuration file, then its store and each provider')
    .requiredOption('--config <file>', 'the configuration file')
    .option('--offline', 'check the file alone: read no secret and connect to nothing')
    .action(check);
}
