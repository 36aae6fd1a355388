import { causeOf } from '../leases/ports/errors.ts';
import type { OperatorService } from '../leases/operator/operator-service.ts';
import type { Log } from '../leases/ports/observer.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import { ConfigError } from '../config/document.ts';
import type { ResolvedConfig } from '../config/resolve.ts';
import type { LiveConfig } from './live-config.ts';

interface Parts {
  readonly live: LiveConfig;
  readonly operator: OperatorService;
  readonly metrics: Metrics;
  readonly log: Log;
}

/** If the store is away this says nothing. The metric says the same at every scrape. */
export async function reportStranded({ live, operator, log }: Parts): Promise<void> {
  const stats = await operator.stats().catch(() => undefined);
  for (const [provider, records] of stats?.recordsOfProvider ?? []) {
    if (live.isConfigured(provider)) continue;
    const detail = live.policy.providers.has(provider)
      ? 'This replica renews and revokes them until it stops. Put the provider back, or let them end before a restart.'
      : 'They can be neither renewed nor revoked. Their records are kept: put the provider back.';
    log.error({ provider, records, detail }, 'a removed provider has live leases');
  }
}

/** What is missing may be in a file that the configuration in use does not name, and that is so not watched. */
const RETRY_MS = 5_000;

/** Reloads one at a time, and never rejects: a bad file leaves the old one in use. */
export class Reloader {
  readonly #parts: Parts;
  readonly #load: () => ResolvedConfig;
  #last = Promise.resolve();
  #retry: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(parts: Parts, load: () => ResolvedConfig) {
    this.#parts = parts;
    this.#load = load;
  }

  /** A failure with the `knownCause` is not reported again. */
  reload(knownCause?: string): Promise<void> {
    return (this.#last = this.#last.then(() => this.#attempt(knownCause)));
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#retry);
  }

  async #attempt(knownCause: string | undefined): Promise<void> {
    if (this.#isStopped) return;
    const { live, metrics, log } = this.#parts;
    clearTimeout(this.#retry);
    try {
      const unapplied = await live.apply(this.#load());
      metrics.countReload(true);
      log.info({ roles: live.policy.roles.size }, 'configuration reloaded');
      if (unapplied.length > 0) log.warn({ keys: unapplied.join(', ') }, 'these changes need a restart');
    } catch (error) {
      const cause = error instanceof ConfigError ? error.message : causeOf(error);
      this.#retry = setTimeout(() => void this.reload(cause), RETRY_MS).unref();
      if (cause === knownCause) return;
      metrics.countReload(false);
      return log.error({ cause }, 'configuration refused, and the old one stays in use');
    }
    await reportStranded(this.#parts);
  }
}
