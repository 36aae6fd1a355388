import { destination, type DestinationStream, pino, stdTimeFunctions } from 'pino';
import type { Log } from '../leases/ports/observer.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Lines of one turn of the event loop share a write. Only SIGKILL can lose them, and no more than that turn's. */
function batched(fd: number): DestinationStream {
  const output = destination({ dest: fd, sync: true });
  let pending = '';
  const flush = (): void => {
    process.off('exit', flush);
    output.write(pending);
    pending = '';
  };
  return {
    write(line) {
      if (pending === '') {
        setImmediate(flush);
        process.on('exit', flush);
      }
      pending += line;
    },
  };
}

/** One JSON object a line. */
export function createLog(level: LogLevel, stream: 'stdout' | 'stderr'): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    batched(stream === 'stdout' ? 1 : 2),
  );
}
