import { causeOf } from '../leases/ports/errors.ts';
import type { Log } from '../leases/ports/observer.ts';
import type { Backend } from '../store/backend.ts';
import { createMemoryBackend } from '../store/memory/memory-backend.ts';
import type { ResolvedConfig } from '../config/resolve.ts';

/** The broker cannot start, for a reason that is not in its configuration file alone. */
export class StartError extends Error {
  override readonly name = 'StartError';
}

/** Rejects with a `StartError` if the store cannot be reached or is not safe to use. */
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
