import { once } from 'node:events';
import type { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { createConnection } from '../../src/store/redis/connection.ts';
import { serve } from '../support/proxy.ts';

// A refused certificate, followed by the server's alert, makes a TLS socket emit two errors.
it.for(['itself', 'as BullMQ duplicates it'])(
  'a connection survives a second socket error, %s',
  async (way) => {
    const { hostname: host, port } = new URL(await serve(() => undefined));
    const topology = { kind: 'single', node: { host, port: Number(port) } } as const;
    const original = createConnection({ topology } as any, 'failFast') as Redis;
    const connection = way === 'itself' ? original : original.duplicate();
    onTestFinished(() => connection.disconnect());
    connection.connect().catch(() => undefined);
    await once(connection, 'connect');

    const reported: string[] = [];
    connection.on('error', ({ message }) => reported.push(message));
    for (const message of ['first', 'second']) connection.stream.emit('error', new Error(message));
    expect(reported).toEqual(['first']);
  },
);
