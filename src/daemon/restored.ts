import type { ResolvedConfig } from '../config/resolve.ts';
import { causeOf, hasCode } from '../leases/ports/errors.ts';
import { declareRestored } from '../leases/replica/epoch-watch.ts';
import { sleep } from '../leases/replica/waiting.ts';
import type { Backend } from '../store/backend.ts';
import { systemEntropy } from '../store/sealing.ts';
import { createLog } from '../telemetry/log.ts';
import { openBackend, StartError } from './backend.ts';

/** Longer than a primary with no Redis replica refuses to confirm a write. After a restore, those may still be syncing. */
const MAX_WAIT_MS = 20_000;
const RETRY_MS = 1_000;

async function declareWithRetries({ store, clock }: Backend): Promise<string> {
  const giveUpAt = clock.now() + MAX_WAIT_MS;
  for (; ; await sleep(clock, RETRY_MS)) {
    try {
      return (await declareRestored({ store, clock, entropy: systemEntropy, observe: () => undefined }))
        .state;
    } catch (error) {
      if (!hasCode(error, 'store_unavailable') || clock.now() >= giveUpAt)
        throw new StartError(causeOf(error));
    }
  }
}

/** `sublet store restored --config`: starts a new epoch without a broker. Resolves to the epoch's name. */
export async function declareStoreRestored(config: ResolvedConfig): Promise<string> {
  if (!config.redis) throw new StartError('The store is in memory, so there is nothing to restore.');
  const { backend } = await openBackend(config, createLog('silent', 'stderr'));
  return declareWithRetries(backend).finally(() => backend.close());
}
