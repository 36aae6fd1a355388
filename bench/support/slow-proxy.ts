import { Agent, createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Passes requests on, and holds back those whose path ends as given. */
export async function startSlowProxy(target: string, pathEnd: string, delayMs: number) {
  const agent = new Agent({ keepAlive: true });
  const server = createServer((incoming, response) => {
    const pass = () => {
      const { url, method, headers } = incoming;
      const outgoing = request(target + url, { method, headers, agent }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      );
      incoming.pipe(outgoing.on('error', () => response.destroy()));
    };
    if (incoming.url!.endsWith(pathEnd)) setTimeout(pass, delayMs);
    else pass();
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close(): void {
      server.close();
      server.closeAllConnections();
      agent.destroy();
    },
  };
}
