import type { Command } from 'commander';
import { awsCredentials } from '../../client/aws-credentials.ts';
import { printJson } from '../output.ts';

export function addAwsCredentialsCommand(program: Command): void {
  program
    .command('aws-credentials')
    .description("Inside a run, print a role's AWS keys as a credential_process does")
    .requiredOption('--role <name>', 'a role that gives AWS keys')
    .action(async ({ role }: { role: string }) => printJson(await awsCredentials(role)));
}
