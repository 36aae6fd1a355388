import { randomUUID } from 'node:crypto';
import { beforeAll, describe } from 'vitest';
import { RedisBackend } from '../../src/store/redis/redis-backend.ts';
import { recordingLog } from '../support/daemon.ts';
import { have } from '../support/programs.ts';
import { Valkey } from '../support/valkey.ts';
import { describeBackend } from './contract.ts';

describe.skipIf(!have('valkey'))('the Redis store', () => {
  let valkey: Valkey;
  beforeAll(async () => void (valkey = await Valkey.start()));

  describeBackend(async () => {
    const topology = { kind: 'single', node: { host: '127.0.0.1', port: valkey.port } } as const;
    const backend = new RedisBackend({ topology, prefix: randomUUID() }, recordingLog());
    await backend.connect();
    return backend;
  });
});
