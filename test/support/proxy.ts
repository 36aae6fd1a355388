import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A loopback HTTP server that lasts for one test. */
export async function serve(
  handler: (request: IncomingMessage, response: ServerResponse, body: Buffer) => unknown,
) {
  const server = createServer((incoming, response) => {
    buffer(incoming)
      .then((body) => handler(incoming, response, body))
      .catch(() => response.destroy());
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function sendJson(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/**
 * Passes requests on to the target. `meddle` may answer one itself and return `answered`, or return
 * `drop-reply` to have the request take effect and its connection cut.
 */
export function startProxy(
  target: string,
  meddle: (request: IncomingMessage, response: ServerResponse) => string | undefined | void,
) {
  return serve((incoming, response, body) => {
    const verdict = meddle(incoming, response);
    if (verdict === 'answered') return;
    const outgoing = request(
      target + incoming.url,
      { method: incoming.method, headers: incoming.headers, agent: false },
      (reply) => {
        if (verdict === 'drop-reply') reply.resume().on('end', () => response.destroy());
        else reply.pipe(response.writeHead(reply.statusCode!, reply.headers));
      },
    );
    outgoing.on('error', () => response.destroy()).end(body);
  });
}
