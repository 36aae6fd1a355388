import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { BrokerError } from '../../leases/ports/errors.ts';
import type { RedisSettings } from './settings.ts';

export type Connection = Redis | Cluster;

const COMMAND_TIMEOUT_MS = 2_000;
const CONNECT_TIMEOUT_MS = 3_000;
const SILENCE_TIMEOUT_MS = 3_000;

/** Short, because every moment between Redis's return and ours is taken from the credentials' lives. */
const reconnectDelayMs = (attempt: number): number => Math.min(attempt * 50, 250);

const PURPOSES = {
  /** Fails within seconds and never replays: a write that arrives after its caller has moved on does harm. */
  records: {
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: COMMAND_TIMEOUT_MS,
  },
  /** BullMQ's workers insist on waiting out an outage. */
  jobs: { enableOfflineQueue: true, maxRetriesPerRequest: null },
} satisfies Record<string, RedisOptions>;

/**
 * Sends the commands of one turn of the event loop in one write, which Redis answers with one fsync. ioredis's own
 * auto-pipelining would hold commands back behind an unanswered batch, past their timeout.
 */
class BatchingRedis extends Redis {
  override sendCommand(...args: Parameters<Redis['sendCommand']>): unknown {
    const { stream } = this;
    if (this.status === 'ready' && stream.writableCorked === 0) {
      stream.cork();
      setImmediate(() => stream.uncork());
    }
    return super.sendCommand(...args);
  }
}

/** Returns a connection that is not yet connected. */
export function createConnection(settings: RedisSettings, purpose: keyof typeof PURPOSES): Connection {
  const { topology, username, password, tls } = settings;
  const options = {
    ...PURPOSES[purpose],
    username,
    password,
    tls,
    protocol: 2,
    connectTimeout: CONNECT_TIMEOUT_MS,
    // A peer that vanishes without a word would otherwise hang the queue for good. Workers block for less.
    socketTimeout: SILENCE_TIMEOUT_MS,
    // After a failover the old primary answers, but takes no writes.
    reconnectOnError: (error: Error) => error.message.includes('READONLY'),
  } satisfies RedisOptions;
  const standalone = {
    ...options,
    db: settings.database ?? 0,
    lazyConnect: true,
    retryStrategy: reconnectDelayMs,
  };

  switch (topology.kind) {
    case 'single':
      return new BatchingRedis({ ...standalone, ...topology.node });
    case 'sentinel':
      return new BatchingRedis({
        ...standalone,
        name: topology.name,
        sentinels: [...topology.nodes],
        sentinelUsername: topology.username,
        sentinelPassword: topology.password,
        sentinelRetryStrategy: reconnectDelayMs,
        sentinelCommandTimeout: COMMAND_TIMEOUT_MS,
        sentinelTLS: tls,
        enableTLSForSentinelMode: tls !== undefined,
        failoverDetector: true,
      });
    case 'cluster':
      return new Cluster([...topology.nodes], {
        lazyConnect: true,
        enableOfflineQueue: options.enableOfflineQueue,
        clusterRetryStrategy: reconnectDelayMs,
        // A certificate names the host, so its name must not be swapped for an address.
        dnsLookup: (host, callback) => callback(null, host),
        redisOptions: { ...options, enableOfflineQueue: true } as RedisOptions,
      });
  }
}

/** An ioredis error carries its command's arguments, a password among them. Only the message is safe. */
export function describeRedisError(error: unknown): string {
  if (!(error instanceof Error)) return 'unknown error';
  const { message } = error;
  if (
    /Stream isn't writeable|max retries per request|Connection is closed|Cluster isn't ready/.test(message)
  ) {
    return 'not connected';
  }
  const code = 'code' in error && typeof error.code === 'string' ? error.code : error.name;
  return message.replace(/, with args beginning with.*/s, '').slice(0, 200) || code;
}

export async function answered<T>(command: Promise<T>): Promise<T> {
  try {
    return await command;
  } catch (error) {
    throw new BrokerError(
      'store_unavailable',
      `The store is unavailable (${describeRedisError(error)}). Try again shortly.`,
    );
  }
}
