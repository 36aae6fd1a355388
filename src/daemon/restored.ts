import type { ResolvedConfig } from '../config/resolve.ts';
import { causeOf } from '../leases/ports/errors.ts';
import { declareRestored } from '../leases/replica/epoch-watch.ts';
import { systemEntropy } from '../store/sealing.ts';
import { createLog } from '../telemetry/log.ts';
import { openBackend, StartError } from './backend.ts';

/** `sublet store restored --config`: starts a new epoch without a broker. Resolves to the epoch's name. */
export async function declareStoreRestored(config: ResolvedConfig): Promise<string> {
  if (!config.redis) throw new StartError('The store is in memory, so there is nothing to restore.');
  const { backend } = await openBackend(config, createLog('silent', 'stderr'));
  try {
    const { store, clock } = backend;
    return (await declareRestored({ store, clock, entropy: systemEntropy, observe: () => undefined })).state;
  } catch (error) {
    throw new StartError(causeOf(error));
  } finally {
    await backend.close();
  }
}
