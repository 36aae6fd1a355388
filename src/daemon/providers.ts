import { compileRules } from '../identity/rules.ts';
import type { Clock } from '../leases/ports/clock.ts';
import type { Log } from '../leases/ports/observer.ts';
import type { Policy, Role } from '../leases/ports/policy.ts';
import type { RunningProvider } from '../providers/provider-type.ts';
import { createSecrets, systemEntropy } from '../store/sealing.ts';
import type { ResolvedConfig } from './config/resolve.ts';

export type Providers = ReadonlyMap<string, RunningProvider<unknown>>;

/** Creates every provider. None has been called yet. */
export async function createProviders(config: ResolvedConfig, clock: Clock, log: Log): Promise<Providers> {
  const shared = {
    ...config.outside,
    clock,
    log,
    entropy: systemEntropy,
    secrets: createSecrets(config.sealingKeys),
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

export function policyOf(config: ResolvedConfig, providers: Providers): Policy {
  const roles = new Map<string, Role>();
  for (const { name: provider, roles: settings } of config.providers) {
    for (const role of settings) {
      const entry = config.file.roles[role.name];
      const source = providers.get(provider)?.source(role);
      if (!entry || !source) throw new RangeError(`The role ${role.name} was not loaded`);
      roles.set(role.name, {
        name: role.name,
        provider,
        source,
        env: entry.env ?? {},
        maxLeases: entry.max_leases ?? null,
        allows: compileRules(entry.allow),
        allowsIntrospection: compileRules(entry.introspectors ?? []),
      });
    }
  }
  return { roles, providers, limits: config.limits };
}
