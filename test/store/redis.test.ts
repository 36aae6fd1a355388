import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { RedisBackend } from '../../src/store/redis/redis-backend.ts';
import { recordingLog, startInProcess } from '../support/daemon.ts';
import { freePort, holdsUntil, scratchFolder, Started, waitFor } from '../support/processes.ts';
import { have, pathOf } from '../support/programs.ts';
import { startRelay } from '../support/proxy.ts';
import { baseConfig, BrokerProcess } from '../support/sublet.ts';
import { Valkey } from '../support/valkey.ts';
import { Vault } from '../support/vault.ts';

async function startBroker(store: unknown, overrides: object = {}, env: object = {}) {
  const broker = await startInProcess(baseConfig({ store, ...overrides }), env);
  onTestFinished(() => broker.stop());
  return broker;
}

/** Needs records, scripts and jobs to work. */
async function expectRenewalAndRevocation(broker) {
  const run = await broker.begin();
  const lease = await run.open('api');
  await expect.poll(() => broker.operations('renew', 'api')).toBeGreaterThan(0);
  expect((await broker.introspect(lease.data.token)).active).toBe(true);
  expect((await run.end()).status).toBe(200);
  expect((await broker.introspect(lease.data.token)).active).toBe(false);
}

describe.skipIf(!have('valkey'))('Redis', () => {
  let valkey: Valkey;
  beforeAll(async () => void (valkey = await Valkey.start()));

  it('has lost jobs made again from the due index', async () => {
    const broker = await startBroker(
      { url: valkey.url, prefix: 'lossy' },
      { roles: { api: { ...baseConfig().roles.api, with: { ttl: '6s' } } } },
    );
    const run = await broker.begin({ heartbeat_timeout_seconds: 8 });
    const lease = await run.open('api');
    await waitFor('the jobs', async () => (await valkey.keys('{lossy}:queue:*:delayed')).length === 2);
    await valkey.use(async (redis) => redis.del(await redis.keys('{lossy}:queue:*')));

    await holdsUntil(Date.parse(lease.expires_at) + 500, async () =>
      expect((await broker.introspect(lease.data.token)).active).toBe(true),
    );
    await expect.poll(() => run.receipt()).toMatchObject({ state: 'ended', end_reason: 'heartbeat_timeout' });
  });

  it('wakes every record of a backlog that is larger than one sweep, also behind ones that stay due', async () => {
    const topology = { kind: 'single', node: { host: '127.0.0.1', port: valkey.port } } as const;
    const backend = new RedisBackend({ topology, prefix: 'backlog' }, recordingLog());
    onTestFinished(() => backend.close());
    await backend.connect();
    const now = backend.clock.now();
    const changes = Array.from({ length: 2_600 }, (_, n) => {
      const due = { lane: 'lane', at: n < 1_300 ? now - 60_000 : now + 2_000 };
      return {
        id: `r${n}`,
        before: null,
        after: { id: `r${n}`, version: 1, state: 's', indexes: [], counter: null, due, body: '' },
      };
    });
    await backend.store.commit({ changes, conditions: [] });

    const woken = new Set();
    backend.startWakeUps(async (id) => (woken.add(id), 60_000));
    await expect.poll(() => woken.size).toBe(2_600);
  });

  it('keeps nothing of a run once its retention has passed, and has every key under one hash tag', async () => {
    const own = await Valkey.start();
    const broker = await startBroker(own.url, { runs: { retention: '1s' } });
    const run = await broker.begin();
    await run.open('api', { key: 'k' });
    expect((await own.keys()).filter((key) => !key.startsWith('{sublet}:'))).toEqual([]);
    await run.end();
    await expect
      .poll(async () => (await own.keys()).filter((key) => /run_|lease_|:index:|:due:/.test(key)))
      .toEqual([]);
    expect(await broker.metric('sublet_runs{state="ended"}')).toBe(0);
  });

  it('is connected to afresh when its connections fall silent, and renewals go on', async () => {
    const relay = await startRelay(valkey.port);
    const roles = { api: { ...baseConfig().roles.api, with: { ttl: '14s' } } };
    const broker = await startBroker({ url: `redis://127.0.0.1:${relay.port}`, prefix: 'silent' }, { roles });
    const lease = await (await broker.begin()).open('api');
    await waitFor('the job', async () => (await valkey.keys('{silent}:queue:*:delayed')).length > 0);
    relay.silence();
    await expect.poll(() => broker.operations('renew', 'api')).toBe(1);
    expect((await broker.introspect(lease.data.token)).active).toBe(true);
  });

  it('has a lease renewed whose job came from a host with a wrong clock', async () => {
    const config = baseConfig({
      store: { url: valkey.url, prefix: 'skewed' },
      roles: { api: { ...baseConfig().roles.api, with: { ttl: '8s' } } },
    });
    const ahead = join(scratchFolder(), 'ahead.cjs');
    writeFileSync(ahead, 'const now = Date.now; Date.now = () => now() + 3_600_000;');
    const skewed = await BrokerProcess.start(config, { NODE_OPTIONS: `--require=${ahead}` });
    const lease = await (await skewed.begin()).open('api');
    await waitFor('the job', async () => (await valkey.keys('{skewed}:queue:*:delayed')).length > 0);
    await skewed.kill();

    const broker = await startBroker(config.store, config);
    await expect.poll(() => broker.operations('renew', 'api')).toBe(1);
    expect((await broker.introspect(lease.data.token)).active).toBe(true);
  });

  it('is refused if it may evict keys', async () => {
    const evicting = await Valkey.start(['--maxmemory', '100mb', '--maxmemory-policy', 'allkeys-lru']);
    await expect(startBroker(evicting.url)).rejects.toThrow(/maxmemory-policy is allkeys-lru.*noeviction/);
  });

  it('draws a warning without persistence, and none with it', async () => {
    const warnings = async (url: string) =>
      (await startBroker(url)).logs.filter(({ level }) => level === 'warn');
    const volatile = await Valkey.start(['--appendonly', 'no']);
    expect(await warnings(volatile.url)).toMatchObject([{ detail: expect.stringContaining('appendonly') }]);
    expect(await warnings(valkey.url)).toEqual([]);
  });

  it('takes a password from a secret URL, and names a wrong one without showing it', async () => {
    const locked = await Valkey.start(['--requirepass', 'p@ss/word']);
    const url = (password: string) => ({
      URL: `redis://:${encodeURIComponent(password)}@127.0.0.1:${locked.port}/2`,
    });
    await expectRenewalAndRevocation(await startBroker({ env: 'URL' }, {}, url('p@ss/word')));
    const error = await startBroker({ env: 'URL' }, {}, url('guess-1234')).catch((refusal) => refusal);
    expect(error.message).toMatch(/Cannot connect to Redis \(WRONGPASS/);
    expect(error.message).not.toContain('guess-1234');
  });

  it('has its password kept out of the log, whatever DEBUG says', async () => {
    const locked = await Valkey.start(['--requirepass', 'redis-password']);
    const config = baseConfig({ store: { url: locked.url, password: { env: 'PASSWORD' } } });
    const broker = await BrokerProcess.start(config, { PASSWORD: 'redis-password', DEBUG: '*' });
    await (await broker.begin()).open('api');
    await broker.kill();
    expect(broker.logs).toContain('run begun');
    expect(broker.logs).not.toContain('redis-password');
  });

  it.skipIf(!have('vault'))('works over TLS with a CA of its own', async () => {
    // A development Vault is the shortest way to a certificate for 127.0.0.1.
    const { folder, caFile } = await Vault.start({ tls: true });
    const port = await freePort();
    const files = [
      '--tls-cert-file',
      join(folder, 'vault-cert.pem'),
      '--tls-key-file',
      join(folder, 'vault-key.pem'),
    ];
    await Valkey.start(['--tls-port', `${port}`, '--tls-auth-clients', 'no', ...files]);
    await expectRenewalAndRevocation(
      await startBroker({ url: `rediss://127.0.0.1:${port}`, tls: { ca_cert_file: caFile } }),
    );
  });

  it('is found through Sentinel', async () => {
    const port = await freePort();
    const file = join(scratchFolder(), 'sentinel.conf');
    writeFileSync(file, `port ${port}\nbind 127.0.0.1\nsentinel monitor main 127.0.0.1 ${valkey.port} 1\n`);
    const sentinel = new Started(pathOf('valkey'), [file, '--sentinel']);
    await sentinel.until('Sentinel was ready', () => sentinel.stdout.includes('+monitor'));
    await expectRenewalAndRevocation(
      await startBroker({ sentinel: { name: 'main', nodes: [`127.0.0.1:${port}`] } }),
    );
  });

  it('works as a cluster', async () => {
    const node = await Valkey.start([
      '--cluster-enabled',
      'yes',
      '--cluster-port',
      `${await freePort()}`,
      '--cluster-announce-ip',
      '127.0.0.1',
    ]);
    await node.use((redis) => redis.call('CLUSTER', 'ADDSLOTSRANGE', '0', '16383'));
    await waitFor('the cluster', () =>
      node.use(async (redis) => (await redis.cluster('INFO')).includes('cluster_state:ok')),
    );
    await expectRenewalAndRevocation(await startBroker({ cluster: { nodes: [`127.0.0.1:${node.port}`] } }));
  });
});
