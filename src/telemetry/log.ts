import { pino, stdTimeFunctions } from 'pino';
import type { Log } from '../leases/ports/observer.ts';
import { standardStream } from './line-writer.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/**
 * Creates a log that writes one JSON object on each line, at the end of each turn of the event loop.
 * While the stream's reader takes nothing, lines wait in memory, and beyond a limit they are dropped.
 */
export function createLog(level: LogLevel, stream: 'stdout' | 'stderr'): Log {
  const writer = standardStream(stream);
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: (text) => writer.write({ text }) },
  );
}
