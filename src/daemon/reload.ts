import { causeOf } from '../leases/errors.ts';
import type { OperatorDesk } from '../leases/operator/desk.ts';
import type { Log } from '../leases/ports/observer.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import { ConfigError } from './config/document.ts';
import type { ResolvedConfig } from './config/resolve.ts';
import type { LiveConfig } from './live-config.ts';

interface Parts {
  readonly live: LiveConfig;
  readonly desk: OperatorDesk;
  readonly metrics: Metrics;
  readonly log: Log;
}

/** If the store is away this says nothing. The metric says the same at every scrape. */
export async function reportStranded({ live, desk, log }: Parts): Promise<void> {
  const census = await desk.census().catch(() => undefined);
  for (const [provider, records] of census?.recordsOfProvider ?? []) {
    if (live.isConfigured(provider)) continue;
    const detail = live.policy.providers.has(provider)
      ? 'This replica renews and revokes them until it stops. Put the provider back, or let them end before a restart.'
      : 'They can be neither renewed nor revoked. Their records are kept: put the provider back.';
    log.error({ provider, records, detail }, 'a removed provider has live leases');
  }
}

/** Returns a function that reloads, one reload at a time. It never rejects: a bad file leaves the old one in use. */
export function createReloader(parts: Parts, load: () => ResolvedConfig): () => Promise<void> {
  const { live, metrics, log } = parts;
  async function reload(): Promise<void> {
    try {
      const unapplied = await live.apply(load());
      metrics.countReload(true);
      log.info({ roles: live.policy.roles.size }, 'configuration reloaded');
      if (unapplied.length > 0) log.warn({ keys: unapplied.join(', ') }, 'these changes need a restart');
    } catch (error) {
      metrics.countReload(false);
      const cause = error instanceof ConfigError ? error.message : causeOf(error);
      return log.error({ cause }, 'configuration refused, and the old one stays in use');
    }
    await reportStranded(parts);
  }
  let last = Promise.resolve();
  return () => (last = last.then(reload));
}
