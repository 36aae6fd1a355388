import { AssumeRoleCommand, GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import type { Run } from '../../leases/model/run.ts';
import { type Minted, ProviderError } from '../../leases/ports/provider.ts';
import { AWS_CALL_MS, callAws, clientOptionsOf } from '../aws.ts';
import { findingsOf } from '../failures.ts';
import { acceptNoParams } from '../params.ts';
import { type Finding, NO_RENEWAL, type ProviderContext, type RunningProvider } from '../provider-type.ts';
import { durationMs } from '../../util/duration.ts';
import { DEFAULT_DURATION, policyTextOf, type StsRole, type StsSettings } from './settings.ts';

const MAX_SESSION_NAME_LENGTH = 64;
const MAX_CHAINED_SECONDS = 3_600;

/** As much of the job's name as fits, and the run's whole id. */
function sessionNameOf({ id, caller }: Run): string {
  const name = (caller.job?.name ?? caller.identity).replace(/[^\w.-]+/g, '-');
  return `${name.slice(0, MAX_SESSION_NAME_LENGTH - id.length - 1)}@${id}`;
}

function secondsOf(role: StsRole): number {
  return Math.ceil(durationMs(role.with.duration ?? DEFAULT_DURATION) / 1000);
}

async function assume(client: STSClient, role: StsRole, run: Run): Promise<Minted> {
  const { role_arn, tags, external_id } = role.with;
  const command = new AssumeRoleCommand({
    RoleArn: role_arn,
    RoleSessionName: sessionNameOf(run),
    DurationSeconds: secondsOf(role),
    Policy: policyTextOf(role),
    Tags: tags && Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
    ExternalId: external_id,
  });
  const { Credentials: keys, AssumedRoleUser: user } = await callAws('STS', (options) =>
    client.send(command, options),
  );
  if (!keys?.SecretAccessKey || !keys.Expiration)
    throw new ProviderError('refused', "STS's reply holds no keys.");
  return {
    // Under the names that Vault's AWS engine gives them, so that a role can move between the two.
    data: {
      access_key: keys.AccessKeyId,
      secret_key: keys.SecretAccessKey,
      session_token: keys.SessionToken,
      expiration: keys.Expiration.toISOString(),
      arn: user?.Arn,
    },
    handle: {},
    providerId: keys.AccessKeyId,
    expiry: { at: keys.Expiration.getTime() },
    renewable: false,
    revocable: false,
    guarded: false,
  };
}

function findingsFor(brokerArn: string, roles: readonly StsRole[]): Finding[] {
  const tooLong = brokerArn.includes(':assumed-role/')
    ? roles.filter((role) => secondsOf(role) > MAX_CHAINED_SECONDS)
    : [];
  return [
    {
      level: 'ok',
      message: `The broker is ${brokerArn}. Whether a role trusts it shows only at its first open.`,
    },
    ...tooLong.map(({ name }) => ({
      level: 'warning' as const,
      message: `The role "${name}" asks for more than 1h, which STS refuses to a broker that chains roles.`,
    })),
  ];
}

export function createStsProvider(
  settings: StsSettings,
  context: ProviderContext,
): RunningProvider<StsRole['with']> {
  const client = new STSClient(clientOptionsOf(settings, context));
  const brokerArn = async (): Promise<string> =>
    (await callAws('STS', (options) => client.send(new GetCallerIdentityCommand(), options))).Arn ?? '';
  return {
    ...NO_RENEWAL,
    revoke: () => Promise.reject(new ProviderError('refused', 'STS cannot revoke keys.')),
    source: (role) => ({
      mount: 'sts',
      mintTimeoutMs: AWS_CALL_MS,
      acceptParams: acceptNoParams,
      mint: ({ run }) => assume(client, role, run),
    }),
    check: (roles) =>
      findingsOf(
        '',
        brokerArn().then((arn) => findingsFor(arn, roles)),
      ),
    probe: () => brokerArn().then(() => undefined),
    stop: async () => client.destroy(),
  };
}
