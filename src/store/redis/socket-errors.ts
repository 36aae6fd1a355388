// ioredis listens for only the first error of each socket. A TLS socket can emit a second one, for example a refused
// certificate and then the server's alert, and an error that has no listener ends the process.
import type { Socket } from 'node:net';
import { Redis } from 'ioredis';

const sockets = new WeakMap<Redis, Socket | undefined>();

/**
 * Gives every socket of ioredis a listener that stays. A subclass would not do, because ioredis and BullMQ create
 * plain clients of their own: for sentinels, for the nodes of a cluster, and for a worker's blocking reads.
 */
export function ignoreRepeatedSocketErrors(): void {
  Object.defineProperty(Redis.prototype, 'stream', {
    configurable: true,
    get(this: Redis) {
      return sockets.get(this);
    },
    set(this: Redis, socket: Socket | undefined) {
      socket?.on('error', () => undefined);
      sockets.set(this, socket);
    },
  });
}
