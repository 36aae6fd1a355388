import { type Command, Option } from 'commander';
import { type Denial, OperatorClient } from '../../client/operator.ts';
import { printLines, say, UsageError } from '../output.ts';

interface Options {
  readonly request?: string;
  readonly config?: string;
  readonly claims?: string;
  readonly identity?: string;
  readonly role?: string;
  readonly expect?: 'allow' | 'deny';
}

function linesOf({ identity, name, role, causes, claims, denied_at }: Denial): string[] {
  return [
    `deny   ${role ?? 'every role'}`,
    ...causes.map((cause) => `       ${cause}`),
    `at ${denied_at}, for ${name ? `${name}, of ` : ''}the identity ${identity}`,
    `claims: ${JSON.stringify(claims)}`,
  ];
}

async function explainOffline(path: string, options: Options): Promise<void> {
  if (options.claims === undefined && options.identity === undefined)
    throw new UsageError('Give --claims, --identity or both.');
  const { explainPolicy, loadConfig } = await import('../../daemon/index.ts');
  const answers = explainPolicy(loadConfig(path), options);
  printLines(
    answers.flatMap(({ role, allowed, lines }) => [
      `${allowed ? 'allow' : 'deny '}  ${role}`,
      ...lines.map((line) => `       ${line}`),
    ]),
  );
  const outcome = answers.some(({ allowed }) => allowed) ? 'allow' : 'deny';
  if (options.expect === undefined || options.expect === outcome) return;
  say(`Expected ${options.expect}, but the policy says ${outcome}.`);
  process.exitCode = 1;
}

async function explain(options: Options): Promise<void> {
  if (options.request !== undefined)
    return printLines(linesOf(await (await OperatorClient.connect()).denial(options.request)));
  if (options.config === undefined)
    throw new UsageError('Give --request with the id from a denial, or --config to judge claims offline.');
  return explainOffline(options.config, options);
}

export function addPolicyCommands(program: Command): void {
  program
    .command('policy')
    .description('Look into who may lease what')
    .command('explain')
    .description('Say which condition allows or denies a caller')
    .addOption(
      new Option('--request <id>', 'ask the broker about a denial, as an operator').conflicts([
        'config',
        'claims',
        'identity',
        'role',
        'expect',
      ]),
    )
    .option('--config <file>', 'judge offline, by this configuration')
    .option('--claims <file>', "a token's claims, as JSON or YAML")
    .option('--identity <name>', "the identity, if the claims' iss does not single it out")
    .option('--role <name>', 'only this role')
    .addOption(
      new Option(
        '--expect <outcome>',
        'exit with 1 otherwise; without --role, deny means every role',
      ).choices(['allow', 'deny']),
    )
    .action(explain);
}
