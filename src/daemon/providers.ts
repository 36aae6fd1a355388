import type { ResolvedConfig } from '../config/resolve.ts';
import type { Clock } from '../leases/ports/clock.ts';
import type { Log } from '../leases/ports/observer.ts';
import type { Providers, RunningProvider } from '../providers/provider-type.ts';
import { createSealer, systemEntropy } from '../store/sealing.ts';

/** Creates every configured provider. No provider calls its service until it is started or used. */
export async function createProviders(config: ResolvedConfig, clock: Clock, log: Log): Promise<Providers> {
  const shared = {
    ...config.secretReader,
    clock,
    log,
    entropy: systemEntropy,
    sealer: createSealer(config.sealingKeys),
    maxRunMs: config.limits.maxDurationMs,
  };
  const providers = new Map<string, RunningProvider<unknown>>();
  for (const { name, type, settings } of config.providers) {
    providers.set(name, await type.create(settings, { ...shared, name }));
  }
  return providers;
}

export async function stopProviders(providers: Providers): Promise<void> {
  for (const provider of providers.values()) await provider.stop?.();
}
