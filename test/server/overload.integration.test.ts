import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { connect } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startInProcess } from '../support/daemon.ts';
import { waitFor } from '../support/processes.ts';
import { sendJson, serve } from '../support/proxy.ts';
import { vaultRole } from '../support/stack.ts';
import { baseConfig, BrokerProcess, TOKEN_ROLE } from '../support/sublet.ts';

const many = <T>(count: number, make: () => T) => Array.from({ length: count }, make);

describe('overload', () => {
  it('answers 503 with Retry-After when a mount is jammed, and still takes heartbeats', async () => {
    const heldMints: ServerResponse[] = [];
    const address = await serve((request, response) => {
      const auth = {
        client_token: 'guard',
        accessor: 'a',
        policies: [],
        lease_duration: 300,
        renewable: true,
      };
      if (request.url!.includes('/creds/')) heldMints.push(response);
      else sendJson(response, 200, { auth, data: {} });
    });
    const vault = {
      type: 'vault',
      address,
      auth: { method: 'token', token: { env: 'OPS_TOKEN' } },
      // The mints stay jammed until the test lets them go, however long the jam takes to build.
      mint_timeout: '1m',
    };
    const broker = await startInProcess(
      baseConfig({ providers: { vault }, roles: { db: vaultRole('database/creds/db') } }),
    );
    onTestFinished(() => {
      for (const response of heldMints) sendJson(response, 503, {});
      return broker.stop();
    });
    const run = await broker.begin();
    void many(32, () => run.tryOpen('db'));
    await waitFor('the jam', () => heldMints.length === 32);

    const waiting = run.tryOpen('db');
    expect((await run.heartbeat()).status).toBe(200);
    expect(await waiting).toMatchObject({ status: 503, body: { code: 'overloaded' } });
    expect([(await waiting).headers.get('retry-after'), heldMints.length]).toEqual(['1', 32]);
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
});
