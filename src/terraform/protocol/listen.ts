// The handshake: a socket that only this Terraform can use, and the line that tells it where.
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer as createHttp2Server, type Http2Server } from 'node:http2';
import { createServer as createTlsServer, type Server } from 'node:tls';
import { createCertificate } from './certificate.ts';

const MAGIC_COOKIE = 'd602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2';

/** A Unix socket's whole path may have 103 bytes on macOS. */
const MAX_FOLDER_BYTES = 80;

/** Terraform shows the first line of stdout when it is not a handshake, so that is where a cause must go. */
function refuse(cause: string): never {
  process.stdout.write(`${cause}\n`);
  process.exit(1);
}

function privateFolder(): string {
  const parents = [process.env.PLUGIN_UNIX_SOCKET_DIR, process.env.TMPDIR, '/tmp'];
  for (const parent of parents) {
    try {
      if (parent && Buffer.byteLength(parent) <= MAX_FOLDER_BYTES && !parent.includes('|'))
        return mkdtempSync(`${parent}/sublet-`);
    } catch {
      // The next one may do.
    }
  }
  return refuse(
    'The Sublet provider finds no folder for its socket. Set TMPDIR to a short path that it can write to.',
  );
}

/**
 * Mutual TLS with one pinned client certificate, whose key the handshake proves. Giving Node that certificate
 * as a CA would have it parse all of its root certificates first, which is a third of the provider's start.
 */
function admitOnly(clientPem: string, own: { cert: string; key: string }, http2: Http2Server): Server {
  const pinned = Buffer.from(clientPem.replace(/-----[A-Z ]+-----/g, ''), 'base64');
  const options = { ...own, ca: [], requestCert: true, rejectUnauthorized: false, ALPNProtocols: ['h2'] };
  return createTlsServer(options, (socket) => {
    if (socket.getPeerX509Certificate()?.raw.equals(pinned)) http2.emit('connection', socket);
    else socket.destroy();
  });
}

/** The server takes one connection, from the holder of Terraform's certificate. */
export function listen(): Http2Server {
  const { TF_PLUGIN_MAGIC_COOKIE: cookie, PLUGIN_CLIENT_CERT: clientCertificate } = process.env;
  if (cookie !== MAGIC_COOKIE)
    refuse('This is a plugin that Terraform or OpenTofu starts. Install it with `sublet terraform install`.');
  if (!clientCertificate)
    refuse('The Sublet provider hands out secrets only over mutual TLS. Unset TF_DISABLE_PLUGIN_TLS.');

  const { der, cert, key } = createCertificate();
  const http2 = createHttp2Server({ maxSessionMemory: 256 });
  const server = admitOnly(clientCertificate, { cert, key }, http2);
  const folder = privateFolder();
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true });
  // Removed as soon as it has served, so that not even SIGKILL leaves it behind.
  http2.once('session', removeFolder);
  process.once('exit', removeFolder);

  const socket = `${folder}/socket`;
  server.once('error', (error: NodeJS.ErrnoException) =>
    refuse(`The Sublet provider cannot listen on ${socket} (${error.code}).`),
  );
  server.listen(socket, () =>
    process.stdout.write(`1|6|unix|${socket}|grpc|${der.toString('base64').replace(/=+$/, '')}\n`),
  );
  return http2;
}
