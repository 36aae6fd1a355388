import { destination, pino, stdTimeFunctions } from 'pino';
import type { Log } from '../leases/ports/observer.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** One JSON object a line, written at once so that a crash loses none. */
export function createLog(level: LogLevel, stream: 'stdout' | 'stderr'): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination({ dest: stream === 'stdout' ? 1 : 2, sync: true }),
  );
}
