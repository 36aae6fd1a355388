import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { RedisBackend } from '../../src/store/redis/redis-backend.ts';
import { recordingLog, startInProcess } from '../support/daemon.ts';
import { holdsUntil, scratchFolder, waitFor } from '../support/processes.ts';
import { have } from '../support/programs.ts';
import { startRelay } from '../support/proxy.ts';
import { baseConfig, BrokerProcess } from '../support/sublet.ts';
import { Valkey } from '../support/valkey.ts';

async function startBroker(store: unknown, overrides: object = {}, env: object = {}) {
  const broker = await startInProcess(baseConfig({ store, ...overrides }), env);
  onTestFinished(() => broker.stop());
  return broker;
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
    await waitFor('the jobs', async () => (await valkey.keys('{lossy}:queue:*:delayed')).length > 0);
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

  it('returns to its starting size once retention has passed, and has every key under one hash tag', async () => {
    const own = await Valkey.start();
    const broker = await startBroker(own.url, { runs: { retention: '1s' } });
    const bytes = async () => {
      const sizes = await Promise.all((await own.keys()).map((key) => own.call('MEMORY', 'USAGE', key)));
      return sizes.reduce((sum, size) => sum + size, 0);
    };
    async function work(runs: number) {
      const job = async (number: number) => {
        const run = await broker.begin({ heartbeat_timeout_seconds: 3 });
        for (const key of ['a', 'b', 'c']) await run.open('api', { key });
        if (number % 2 === 1) await run.end();
      };
      for (let count = 0; count < runs; count++) await job(count);
      expect((await own.keys()).filter((key) => !key.startsWith('{sublet}:'))).toEqual([]);
      await expect
        .poll(async () => (await own.keys()).filter((key) => /run_|lease_|:index:|:due:/.test(key)))
        .toEqual([]);
    }
    // The first runs make what stays: the counters, and each queue's own keys.
    await work(2);
    const before = await bytes();
    await work(200);
    await expect.poll(bytes).toBeLessThan(before + 20_000);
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

  it('has its password kept out of the log, whatever DEBUG says', async () => {
    const locked = await Valkey.start(['--requirepass', 'redis-password']);
    const config = baseConfig({ store: { url: locked.url, password: { env: 'PASSWORD' } } });
    const broker = await BrokerProcess.start(config, { PASSWORD: 'redis-password', DEBUG: '*' });
    await (await broker.begin()).open('api');
    await broker.kill();
    expect(broker.logs).toContain('run begun');
    expect(broker.logs).not.toContain('redis-password');
  });
});
