// The handshake: a socket that only this Terraform can use, and the line that tells it where.
import { mkdtempSync, rmSync } from 'node:fs';
import { createSecureServer, type Http2SecureServer } from 'node:http2';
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

/** The server takes one connection, from the holder of Terraform's certificate. */
export function listen(): Http2SecureServer {
  const { TF_PLUGIN_MAGIC_COOKIE: cookie, PLUGIN_CLIENT_CERT: ca } = process.env;
  if (cookie !== MAGIC_COOKIE)
    refuse('This is a plugin that Terraform or OpenTofu starts. Install it with `sublet terraform install`.');
  if (!ca) refuse('The Sublet provider hands out secrets only over mutual TLS. Unset TF_DISABLE_PLUGIN_TLS.');

  const { der, cert, key } = createCertificate();
  const server = createSecureServer({
    cert,
    key,
    ca,
    requestCert: true,
    rejectUnauthorized: true,
    maxSessionMemory: 256,
  });
  const folder = privateFolder();
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true });
  // Removed as soon as it has served, so that not even SIGKILL leaves it behind.
  server.once('session', removeFolder);
  process.once('exit', removeFolder);

  const socket = `${folder}/socket`;
  server.once('error', (error: NodeJS.ErrnoException) =>
    refuse(`The Sublet provider cannot listen on ${socket} (${error.code}).`),
  );
  server.listen(socket, () =>
    process.stdout.write(`1|6|unix|${socket}|grpc|${der.toString('base64').replace(/=+$/, '')}\n`),
  );
  return server;
}
