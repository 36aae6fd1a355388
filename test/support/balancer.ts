import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** Hands each TCP connection to the next broker that takes it, as a Kubernetes Service would. */
export async function startBalancer(brokers: { address: string }[]) {
  const sockets = new Set<Socket>();
  const track = (socket: Socket) => {
    sockets.add(socket);
    return socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
  };
  let turn = 0;

  function relay(near: Socket, position: number, triesLeft: number) {
    const far = track(connect(Number(new URL(brokers[position % brokers.length].address).port), '127.0.0.1'));
    const tryNext = () => (triesLeft > 1 ? relay(near, position + 1, triesLeft - 1) : near.destroy());
    far.once('close', tryNext).once('connect', () => {
      far.off('close', tryNext).on('close', () => near.end());
      near.on('close', () => far.destroy());
      near.pipe(far).pipe(near);
    });
  }

  const server = createServer((near) => relay(track(near), turn++, brokers.length));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
