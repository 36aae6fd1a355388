// Bounds the memory that unauthenticated peers can take. A token is checked only after a request's headers have
// arrived, and a webhook's signature only after its body, so anyone who can connect can make the broker hold bytes.
import type { Socket } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import type { App } from './services.ts';

/** The most bytes that all unanswered requests of unauthenticated peers may have together. */
const MAX_HELD_BYTES = 48 * 1024 * 1024;
const CHECK_INTERVAL_MS = 25;

/** Each unauthenticated connection, with how many bytes it had sent when its last request was answered. */
type Connections = Map<Socket, number>;

/** Cuts off the connections with the largest requests, until the rest are within the limit. */
function cutOffLargest(connections: Connections): void {
  const held = [...connections].map(([socket, answered]) => ({ socket, bytes: socket.bytesRead - answered }));
  let excess = held.reduce((sum, { bytes }) => sum + bytes, 0) - MAX_HELD_BYTES;
  if (excess <= 0) return;
  for (const { socket, bytes } of held.toSorted((left, right) => right.bytes - left.bytes)) {
    socket.destroy();
    excess -= bytes;
    if (excess <= 0) return;
  }
}

/** Call this before any other hook is added. */
export function limitUnfinishedRequests(app: App): void {
  const connections: Connections = new Map();
  const watch = (socket: Socket): void => {
    if (!socket.destroyed) connections.set(socket, socket.bytesRead);
  };
  app.server.on(app.server instanceof TlsServer ? 'secureConnection' : 'connection', (socket: Socket) => {
    watch(socket);
    socket.once('close', () => connections.delete(socket));
  });
  // A load balancer sends the requests of many peers over one connection, so each request is judged again.
  app.addHook('onRequest', ({ socket }, _reply, done) => {
    if (!connections.has(socket)) watch(socket);
    done();
  });
  app.addHook('onResponse', ({ socket, principal }, _reply, done) => {
    if (principal) connections.delete(socket);
    else watch(socket);
    done();
  });
  app.server.once('listening', () => {
    const timer = setInterval(() => cutOffLargest(connections), CHECK_INTERVAL_MS).unref();
    app.server.once('close', () => clearInterval(timer));
  });
}
