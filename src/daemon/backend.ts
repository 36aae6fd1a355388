import type { ResolvedConfig } from '../config/resolve.ts';
import { causeOf } from '../leases/ports/errors.ts';
import type { Log } from '../leases/ports/observer.ts';
import type { Backend } from '../store/backend.ts';
import { createMemoryBackend } from '../store/memory/memory-backend.ts';

/** The broker cannot start, for a reason outside its configuration file, such as a port that is in use. */
export class StartError extends Error {
  override readonly name = 'StartError';
}

/** Connects to the configured store. Rejects with a `StartError` if the store is unreachable or unsafe to use. */
export async function openBackend(
  config: ResolvedConfig,
  log: Log,
): Promise<{ backend: Backend; warnings: string[] }> {
  if (!config.redis) return { backend: createMemoryBackend(), warnings: [] };
  const { RedisBackend } = await import('../store/redis/redis-backend.ts');
  const backend = new RedisBackend(config.redis, log);
  const { refusals, warnings } = await backend
    .connect()
    .catch((error: unknown) => ({ refusals: [causeOf(error)], warnings: [] }));
  if (refusals.length === 0) return { backend, warnings };
  await backend.close();
  throw new StartError(refusals.join('\n'));
}
