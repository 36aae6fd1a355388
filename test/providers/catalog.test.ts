import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { CATALOG } from '../../src/providers/catalog.ts';
import { resolved, startInProcess } from '../support/daemon.ts';
import { readDoc } from '../support/docs.ts';
import { AWS_KEYS, awsProvider, ROLE_ARN } from '../support/moto.ts';
import { freePort, scratchFolder } from '../support/processes.ts';
import { have } from '../support/programs.ts';
import { haveStack, type Stack, startStack, vaultProvider } from '../support/stack.ts';
import { baseConfig, BrokerProcess, LAPTOP } from '../support/sublet.ts';
import { configOf, describeContract, type Subject } from './contract.ts';

describe.skipIf(!have('valkey'))('the token provider', () => {
  const subject: Subject = {
    provider: () => ({ type: 'token' }),
    role: { introspectors: [{ identity: 'ops' }] },
    traits: { renewable: true, revocable: true, guarded: false, exclusive: false },
    secrets: ['token'],
    works: async ({ token }, broker) => (await broker.introspect(token)).active,
  };
  describeContract(() => subject, { hasService: false });
});

describe.skipIf(!haveStack())('the Vault provider', () => {
  let stack: Stack;
  let subject: Subject;
  beforeAll(async () => {
    stack = await startStack({ orders: { ttl: '1h' } });
    subject = {
      provider: (address = stack.vault.address) => vaultProvider(stack.vault, { address }),
      env: stack.brokerEnv,
      role: { with: { path: 'database/creds/orders' } },
      traits: { renewable: true, revocable: true, guarded: true, exclusive: false },
      secrets: ['password'],
      works: (login) => stack.postgres.accepts(login),
      mintCount: async () => (await stack.postgres.usersOf('orders')).length,
      refusal: {
        role: { with: { path: 'database/creds/payroll' } },
        cause: /denies the guard access/,
        isSeenByCheck: true,
      },
    };
  });
  describeContract(() => subject);

  it('delivers a credential that needs time only after its settling delay, even past open_wait', async () => {
    const roles = { slow: { with: { path: 'database/creds/orders', settle: '2s' } } };
    const broker = await startInProcess(
      configOf(subject, roles, { runs: { open_wait: '1s' } } as any),
      subject.env,
    );
    onTestFinished(() => broker.stop());
    const run = await broker.begin();
    const opening = run.open('slow', { key: 'k' });
    await expect.poll(async () => (await run.receipt()).leases[0]?.state).toBe('active');
    expect((await run.tryOpen('slow', { key: 'k' })).body.code).toBe('open_in_progress');
    const lease = await opening;
    expect(Date.now() - Date.parse(lease.opened_at)).toBeGreaterThan(1_900);
    expect(await stack.postgres.accepts(lease.data)).toBe(true);

    const interrupted = run.tryOpen('slow');
    await expect.poll(async () => (await run.receipt()).leases[1]?.state).toBe('active');
    await run.end();
    expect([(await interrupted).status, await stack.postgres.usersOf('orders')]).toEqual([410, []]);
  });
});

it('the index and the guarantees have a row for every provider', () => {
  for (const page of ['docs/README.md', 'docs/getting-started/guarantees.md'])
    for (const type of Object.keys(CATALOG))
      expect(readDoc(page)).toMatch(new RegExp(`^\\| \\[\`${type}\`\\]`, 'm'));
});

it('an SDK is loaded only when its provider is configured', async () => {
  const spy = join(scratchFolder(), 'spy.cjs');
  writeFileSync(spy, 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));');
  async function loadedWith(providers: object) {
    const broker = await BrokerProcess.start(baseConfig({ providers }), {
      ...AWS_KEYS,
      NODE_OPTIONS: `--require=${spy}`,
    });
    const { stderr } = await broker.process.stop('SIGTERM');
    return ['node-vault', 'client-sts', 'client-s3', 'client-dynamodb'].filter((name) =>
      stderr.includes(`/${name}/`),
    );
  }
  expect(await loadedWith({})).toEqual([]);
  expect(await loadedWith({ aws: awsProvider('aws-sts', `http://127.0.0.1:${await freePort()}`) })).toEqual([
    'client-sts',
  ]);
});

const aws = { region: 'us-east-1' };
const github = { app_id: 1, installation_id: 2, private_key: { env: 'OPS_TOKEN' } };
const lock = { bucket: 'states', key: 'app.tfstate' };

it.for([
  ['aws-sts', aws, { role_arn: 'deploy' }, 'must be an ARN'],
  ['aws-sts', aws, { role_arn: ROLE_ARN, duration: '5m' }, 'must be from 15m to 12h'],
  ['aws-sts', aws, { role_arn: ROLE_ARN, policy: '{' }, 'valid JSON'],
  ['aws-sts', aws, { role_arn: ROLE_ARN, policy: { Id: 'x'.repeat(2_048) } }, 'STS takes 2048'],
  ['github-app', github, {}, 'GitHub would grant all'],
  ['github-app', github, { permissions: {} }, 'GitHub would grant all'],
  ['github-app', github, { repositories: [] }, 'repositories'],
  ['github-app', github, { repositories: ['acme/..'] }, 'NAME or OWNER/NAME'],
  ['kubernetes', {}, { namespace: '../ci', service_account: 'deploy' }, 'must be a name'],
  ['kubernetes', {}, { namespace: 'ci', service_account: 'deploy', ttl: '1m' }, 'must be from 10m'],
  [
    'kubernetes',
    { address: 'https://127.0.0.1:1' },
    { namespace: 'ci', service_account: 'deploy' },
    'needs a token',
  ],
  ['s3-lock', aws, { ...lock, use_lockfile: false }, 'nothing would be locked'],
  ['s3-lock', aws, { ...lock, key: 'a/../b' }, 'segment'],
  ['s3-lock', aws, { ...lock, key: 'é'.repeat(600) }, 'at most 1017 bytes'],
] as const)('%s refuses a bad configuration (%#)', ([type, settings, withs, cause]) => {
  const config = baseConfig({
    providers: { it: { type, ...settings } },
    roles: { role: { provider: 'it', with: withs, allow: LAPTOP } },
  });
  expect(() => resolved(config)).toThrow(cause);
});
