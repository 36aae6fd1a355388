import { pino, stdTimeFunctions } from 'pino';
import type { Log } from '../leases/ports/observer.ts';
import { standardStream } from './output.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** One JSON object a line. Only SIGKILL can lose any, and no more than one turn's of the event loop. */
export function createLog(level: LogLevel, stream: 'stdout' | 'stderr'): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    standardStream(stream),
  );
}
