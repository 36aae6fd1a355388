import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MAX_WAITING } from '../../src/leases/replica/concurrency-limiter.ts';
import { NewWorkThrottle } from '../../src/server/new-work-throttle.ts';
import { codeOf, createWorld, MINUTE, SECOND } from '../leases/world.ts';
import { startInProcess } from '../support/daemon.ts';
import { waitFor } from '../support/processes.ts';
import { sendJson, serve } from '../support/proxy.ts';
import { vaultRole } from '../support/stack.ts';
import { baseConfig, BrokerProcess, TOKEN_ROLE } from '../support/sublet.ts';

const many = <T>(count: number, make: () => T) => Array.from({ length: count }, make);

describe('overload', () => {
  it('has opens beyond a full queue refused at once, with no record, while another mount serves', async () => {
    const world = createWorld({
      roles: { db: {}, other: { mount: 'other' } },
      limits: { maxLeasesPerRun: 2_000 },
    });
    const run = await world.begin();
    world.fake.mintMs = MINUTE;
    const queued = many(32 + MAX_WAITING, () => codeOf(run.open()));
    await world.clock.advance(SECOND);

    expect(await codeOf(run.open())).toBe('overloaded');
    expect(await run.leases()).toHaveLength(32 + MAX_WAITING);
    world.fake.mintMs = 0;
    expect(world.isAlive(await run.open('other'))).toBe(true);
    await world.clock.advance(10 * SECOND);
    expect((await Promise.all(queued)).filter((code) => code === 'overloaded')).toHaveLength(MAX_WAITING);
  });

  it('has opens go one at a time while the renewals of their mount are late, and no longer', async () => {
    const world = createWorld({ roles: { db: {}, other: { mount: 'other' } } });
    const run = await world.begin();
    await run.open();
    await world.stop();
    await world.clock.advance(40 * SECOND);
    world.start();
    await world.clock.advance(0);

    const mintsAfter = async (role: string) => {
      const before = world.fake.timesOf('mint').length;
      void many(10, () => codeOf(run.open(role)));
      await world.clock.advance(1);
      return world.fake.timesOf('mint').length - before;
    };
    world.fake.mintMs = 300;
    expect([await mintsAfter('db'), await mintsAfter('other')]).toEqual([1, 10]);
    await world.clock.advance(2 * SECOND);
    expect((await run.leases()).filter(({ state }) => state === 'active')).toHaveLength(21);
  });

  it('answers 503 with Retry-After when a mount is jammed, and still takes heartbeats', async () => {
    let mints = 0;
    const address = await serve((request, response) => {
      const auth = {
        client_token: 'guard',
        accessor: 'a',
        policies: [],
        lease_duration: 300,
        renewable: true,
      };
      if (request.url!.includes('/creds/')) mints += 1;
      else sendJson(response, 200, { auth, data: {} });
    });
    const vault = {
      type: 'vault',
      address,
      auth: { method: 'token', token: { env: 'OPS_TOKEN' } },
      mint_timeout: '6s',
    };
    const broker = await startInProcess(
      baseConfig({ providers: { vault }, roles: { db: vaultRole('database/creds/db') } }),
    );
    onTestFinished(() => broker.stop());
    const run = await broker.begin();
    void many(32, () => run.tryOpen('db'));
    await waitFor('the jam', () => mints === 32);

    const waiting = run.tryOpen('db');
    expect((await run.heartbeat()).status).toBe(200);
    expect(await waiting).toMatchObject({ status: 503, body: { code: 'overloaded' } });
    expect([(await waiting).headers.get('retry-after'), mints]).toEqual(['1', 32]);
  });

  it('serves a heartbeat ahead of the opens that came with it', async () => {
    const broker = await BrokerProcess.start(
      baseConfig({ runs: { max_leases_per_run: 1_000 }, roles: { api: { ...TOKEN_ROLE, with: {} } } }),
    );
    const run = await broker.begin();
    const post = (path: string, body: string) =>
      `POST /v1/runs/self/${path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${run.token}\r\n` +
      `Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    const [opens, beats] = many(2, () => connect(Number(new URL(broker.address).port), '127.0.0.1'));
    onTestFinished(() => [opens, beats].forEach((socket) => socket.destroy()));
    for (const socket of [opens, beats]) {
      socket.write(post('heartbeat', ''));
      await once(socket, 'data');
    }

    // Stopped, the broker finds all of them at once.
    broker.process.signalGroup('SIGSTOP');
    await new Promise((resolve) => opens.write(post('leases', '{"role":"api"}').repeat(200), resolve));
    await new Promise((resolve) => beats.write(post('heartbeat', ''), resolve));
    const beat = once(beats, 'data');
    broker.process.signalGroup('SIGCONT');

    expect(String(await beat).match(/lease_/g)?.length ?? 0).toBeLessThanOrEqual(64);
    await expect.poll(async () => (await run.heartbeat()).body.active_leases.length).toBe(200);
  });

  it('bounds the requests that wait for their turn, and lets them in in order', async () => {
    const turnstile = new NewWorkThrottle();
    const order: number[] = [];
    const entered = Array.from({ length: 2_016 }, async (_, number) => {
      await turnstile.enter();
      order.push(number);
    });
    expect(() => turnstile.enter()).toThrow(/Too many requests are waiting/);
    await Promise.all(entered);
    expect(order).toEqual([...entered.keys()]);
  });
});
