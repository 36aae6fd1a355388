import type { Command } from 'commander';
import { fetchAwsCredentials } from '../../client/aws-credentials.ts';
import { printJson } from '../../client/output.ts';

export function addAwsCredentialsCommand(program: Command): void {
  program
    .command('aws-credentials')
    .description("Print a role's AWS keys for the AWS SDKs' credential_process; works only inside a run")
    .requiredOption('--role <name>', 'a role that gives AWS keys (required)')
    .action(async ({ role }: { role: string }) => printJson(await fetchAwsCredentials(role)));
}
