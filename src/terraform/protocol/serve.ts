// The life of the plugin's process: from the handshake until Terraform has done with it, or has died.
import { setMaxListeners } from 'node:events';
import type { ProviderDefinition } from './definition.ts';
import { type Method, serveCall } from './grpc.ts';
import { listen } from './listen.ts';
import { createMethods } from './methods.ts';
import { diagnosticOf } from './wire.ts';

const PROVIDER_SERVICE = '/tfplugin6.Provider/';
const SHUTDOWN = '/plugin.GRPCController/Shutdown';
const STDIO = '/plugin.GRPCStdio/StreamStdio';

const EMPTY = new Uint8Array();
const ORPHAN_CHECK_MS = 500;

export function serve(provider: ProviderDefinition): void {
  // Every open in flight listens to one signal, and Node would warn in Terraform's log from the eleventh.
  setMaxListeners(0);
  let interrupt = new AbortController();
  let shutdown: Promise<void> | undefined;
  const shutDown = (): Promise<void> => (shutdown ??= provider.shutDown());
  const exit = (code = 0): void => void shutDown().then(() => process.exit(code));

  const methods = new Map<string, Method>(
    Object.entries(createMethods(provider, () => interrupt.signal)).map(([name, method]) => [
      PROVIDER_SERVICE + name,
      method,
    ]),
  );
  // Operations in flight go on after an interrupt and need their credentials, so only waiting opens give up.
  methods.set(`${PROVIDER_SERVICE}StopProvider`, async () => {
    interrupt.abort();
    interrupt = new AbortController();
    return EMPTY;
  });
  methods.set(SHUTDOWN, () => shutDown().then(() => EMPTY));

  const server = listen();
  server.on('stream', (stream, { ':path': path = '' }) => {
    stream.on('error', () => undefined);
    // Left open for good: gRPC drops a connection with no calls on it, which would look like Terraform's death.
    if (path === STDIO) return;
    if (path === SHUTDOWN) stream.once('close', () => exit());
    serveCall(stream, methods.get(path));
  });
  // The only sign that Terraform was killed.
  server.on('session', (session) => session.once('close', () => exit()));
  // Unless that happened before it had connected.
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && exit(), ORPHAN_CHECK_MS);

  // Signals go to Terraform's whole process group. Whether it stops gracefully, goes on or dies, the
  // credentials must last as long as it does, and its end is noticed above.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);

  for (const pipe of [process.stdout, process.stderr]) pipe.on('error', () => undefined);
  // Node's own report would put a stack, and perhaps a secret, into Terraform's log.
  process.on('uncaughtException', (error) => {
    process.stderr.write(`[ERROR] ${diagnosticOf(error).detail}\n`);
    exit(1);
  });
}
