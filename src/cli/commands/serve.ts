import { isSea } from 'node:sea';
import { type Command, InvalidArgumentError } from 'commander';
import { packageVersion } from '../../client/package-files.ts';
import { shellQuote } from '../../client/text.ts';
import type { Daemon } from '../../daemon/index.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** The hidden command that the broker runs as a child process, to read its configuration. */
const READER_COMMAND = 'read-config';

/**
 * A second stop signal ends the process at once, unless it comes within this time of the first. npm and other
 * wrappers forward a signal that the whole process group has already received, so one Ctrl-C can arrive
 * twice.
 */
const DUPLICATE_SIGNAL_WINDOW_MS = 500;

/** Signal handlers are installed first, so that a signal during the start also leads to an orderly stop. */
async function serveUntilSignal(start: () => Promise<Daemon>): Promise<void> {
  const signalled = new Promise<void>((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (): void => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > DUPLICATE_SIGNAL_WINDOW_MS) process.exit(1);
      resolve();
    };
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  });
  const daemon = await start();
  await signalled;
  await daemon.stop();
  // If Redis is unreachable, BullMQ's timers would keep the process alive.
  process.exit(0);
}

/** Makes SIGHUP reload the configuration. A SIGHUP during the start takes effect once the daemon is up. */
function reloadOnSighup(starting: Promise<Daemon>): Promise<Daemon> {
  process.on('SIGHUP', () => {
    void starting.then(
      (daemon) => daemon.reload(),
      // `serveUntilSignal` reports a failed start.
      () => undefined,
    );
  });
  return starting;
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a number from 0 to 65535.');
}

function devGreeting(address: string, token: string, role: string): string {
  const exec = `${shellQuote(process.argv[1] ?? 'sublet')} exec --role ${role} -- sh -c 'echo "a token of \${#DEMO_TOKEN} characters, masked: $DEMO_TOKEN"'`;
  return [
    `Sublet is running at ${address}, with everything in memory. Stop it with Ctrl-C.`,
    'In another terminal, run a command with a token that lives only as long as the command does:',
    `  SUBLET_ADDR=${address} SUBLET_TOKEN=${token} ${exec}`,
    `The console is at ${address}/ui, and takes the same token.`,
    '',
  ].join('\n\n');
}

async function startFromConfigFile({ config: path }: { config: string }): Promise<Daemon> {
  const { createConfigLoader, createLog, loadAtStart, startDaemon } = await import('../../daemon/index.ts');
  const version = packageVersion();
  // The single executable has its script inside.
  const script = isSea() ? [] : process.argv.slice(1, 2);
  const load = createConfigLoader(path, version, [...script, READER_COMMAND]);
  const config = await loadAtStart(path, load);
  const log = createLog(config.file.log_level ?? 'info', 'stdout');
  return startDaemon(config, { log, version, load });
}

async function startDevBroker({ port }: { port: number }): Promise<Daemon> {
  const { createLog, DEV_ROLE, devConfig, startDaemon } = await import('../../daemon/index.ts');
  const { config, token } = devConfig(port);
  const daemon = await startDaemon(config, { log: createLog('info', 'stderr'), version: packageVersion() });
  process.stdout.write(`\n${devGreeting(daemon.address, token, DEV_ROLE)}`);
  return daemon;
}

export function addServeCommands(program: Command): void {
  program
    .command('dev')
    .description(
      'Run a broker for trying Sublet out: in memory, on loopback, with the built-in token provider',
    )
    .option('--port <port>', 'the port to listen on; 0 picks a free one', parsePort, 8420)
    .action((options: { port: number }) => serveUntilSignal(() => startDevBroker(options)));

  program
    .command('serve')
    .description('Run the broker')
    .requiredOption('--config <file>', 'the configuration file (required)')
    .action((options: { config: string }) =>
      serveUntilSignal(() => reloadOnSighup(startFromConfigFile(options))),
    );

  program.command(READER_COMMAND, { hidden: true }).action(async () => {
    // The daemon's index would also load the server and the stores, which take time and memory.
    const { answerReadRequest } = await import('../../daemon/reader-child.ts');
    await answerReadRequest(packageVersion());
  });
}
