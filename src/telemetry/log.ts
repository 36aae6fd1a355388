import { pino, stdTimeFunctions } from 'pino';
import type { Log } from '../leases/ports/observer.ts';
import { standardStream } from './output.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/**
 * Creates a log that writes one JSON object on each line. Lines are written at the end of each turn
 * of the event loop and at exit, so only SIGKILL can lose lines, and only those of the last turn.
 */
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
