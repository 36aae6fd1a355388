// Takes pictures of the console on a real stack: the README's, and its other states for a look.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startIssuer } from '../test/ci/issuer.ts';
import { TOKENS } from '../test/support/api.ts';
import { startBrowser } from '../test/support/browser.ts';
import { cleanUp } from '../test/support/processes.ts';
import { missingNotice, provide, ROOT } from '../test/support/programs.ts';
import { startOwnStack, vaultRole } from '../test/support/stack.ts';
import { retryUntilStuck, strandOwner, useBareRevocation } from '../test/support/stuck.ts';
import { baseConfig } from '../test/support/sublet.ts';

const missing = provide(['vault', 'valkey', 'postgres', 'chromium']);
if (missing.length > 0) throw new Error(missingNotice(missing));

const folder = mkdtempSync(join(tmpdir(), 'console-'));
const [issuer, browser] = await Promise.all([startIssuer(), startBrowser()]);
try {
  const allow = [{ identity: 'github' }, { identity: 'laptop' }];
  const database = (name: string) =>
    vaultRole(`database/creds/${name}`, { allow, public_fields: ['username'] });
  const roles = {
    orders: database('orders'),
    reports: database('reports'),
    'release-api': { provider: 'token', with: { ttl: '20s' }, allow },
  };
  const stack = await startOwnStack({ orders: { ttl: '30s' }, reports: { ttl: '1h' } });
  const identities = {
    ...baseConfig().identities,
    github: issuer.identity('github', { webhook_secrets: undefined }),
  };
  const broker = await stack.startBroker(
    stack.config({ identities, roles, runs: { heartbeat_timeout: '5m' } }),
  );
  const beginJob = async (repository: string, workflow: string, run_id: string, env: string) =>
    broker.begin(
      { labels: { env } },
      await issuer.sign('github', { sub: repository, repository, workflow, run_id }),
    );

  const page = await browser.newPage({ viewport: { width: 1_100, height: 400 } });
  async function shoot(path: string): Promise<void> {
    await sleep(2_500);
    await page.screenshot({ path, fullPage: true });
  }
  await page.goto(`${broker.address}/ui`);
  await shoot(join(folder, 'signed-out.png'));
  await page.getByLabel('Operator token').fill(TOKENS.ops);
  await page.keyboard.press('Enter');
  await shoot(join(folder, 'empty.png'));

  await (await broker.begin({ labels: { task: 'backfill' } })).open('orders');
  await (await beginJob('acme/billing', 'test', '8812', 'staging')).open('release-api');
  const deploy = await beginJob('acme/web', 'deploy', '8815', 'prod');
  await deploy.open('orders');
  for (const closes of [true, false]) {
    await sleep(2_000);
    const lease = await deploy.open('release-api');
    await sleep(3_000);
    if (closes) await deploy.close(lease);
  }
  await page.getByRole('button', { name: /^acme\/web/ }).click();
  await shoot(join(folder, 'busy.png'));

  await useBareRevocation(stack, 'reports');
  const nightly = await beginJob('acme/reports', 'nightly', '8790', 'prod');
  const owner = await nightly.open('reports');
  await strandOwner(stack, owner.data);
  await nightly.end();
  await retryUntilStuck(broker, owner);
  await shoot(join(ROOT, 'docs', 'operating', 'console.png'));
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 420, height: 800 });
  await page
    .getByRole('button', { name: /^End run/ })
    .first()
    .click();
  await shoot(join(folder, 'narrow-dark.png'));
  console.log(`Wrote docs/operating/console.png, and more pictures into ${folder}`);
} finally {
  issuer.stop();
  await browser.close();
  await cleanUp();
}
