import { isDeepStrictEqual } from 'node:util';
import { type Authenticator, createAuthenticator } from '../identity/authenticator.ts';
import { compileRules, type Matcher } from '../policy/rules.ts';
import { createWebhookReader, type WebhookReader } from '../identity/webhooks.ts';
import type { CallerPattern } from '../leases/model/run.ts';
import type { Policy } from '../leases/ports/policy.ts';
import type { ProviderHealth } from '../telemetry/metrics.ts';
import { nearest } from '../util/nearest.ts';
import type { ResolvedConfig } from '../config/resolve.ts';
import { policyOf } from '../config/policy.ts';
import { createProviders, stopProviders } from './providers.ts';
import { type WatchedProvider, type Watchers, watchProvider } from '../providers/monitored-provider.ts';

const READ_AT_START = [
  'listen',
  'metrics_listen',
  'tls',
  'log_level',
  'audit',
  'store',
  'sealing_keys',
] as const;

interface Applied {
  readonly config: ResolvedConfig;
  readonly policy: Policy;
  readonly authenticator: Authenticator;
  readonly readWebhook: WebhookReader;
  readonly isOperator: Matcher;
}

/** An issuer's keys are kept, so that a reload does not cut short the hour for which they outlast its outage. */
function keepingKeys(config: ResolvedConfig, before: ResolvedConfig | undefined): ResolvedConfig {
  const issuers = config.issuers.map((issuer) => {
    const kept = before?.issuers.find(({ keys }) => keys.hasSourceOf(issuer.keys));
    return kept ? { ...issuer, keys: kept.keys } : issuer;
  });
  return { ...config, issuers };
}

/** The part of the configuration that can change while the broker runs. */
export class LiveConfig {
  /** Always the present one. */
  readonly policy: Policy;
  readonly #first: ResolvedConfig;
  readonly #watchers: Watchers;
  /** A provider runs until the broker stops, even once it is removed, so that its leases can still end. */
  readonly #providers = new Map<string, WatchedProvider>();
  readonly #providerSettings = new Map<string, unknown>();
  #applied: Applied | undefined;
  #hasStarted = false;

  private constructor(first: ResolvedConfig, watchers: Watchers) {
    this.#first = first;
    this.#watchers = watchers;
    const present = (): Policy => this.applied.policy;
    this.policy = {
      providers: this.#providers,
      matches: (pattern, caller) => present().matches(pattern, caller),
      get roles() {
        return present().roles;
      },
      get limits() {
        return present().limits;
      },
      get quotas() {
        return present().quotas;
      },
    };
  }

  static async create(config: ResolvedConfig, watchers: Watchers): Promise<LiveConfig> {
    const live = new LiveConfig(config, watchers);
    await live.apply(config);
    return live;
  }

  get applied(): Applied {
    return this.#applied as Applied;
  }

  /** Applies all or nothing. Resolves to the keys whose change needs a restart. */
  async apply(given: ResolvedConfig): Promise<string[]> {
    const config = keepingKeys(given, this.#applied?.config);
    for (const { name, settings } of config.providers) {
      const running = this.#providerSettings.get(name) as typeof settings | undefined;
      if (running && running.type !== settings.type)
        config.document.refuse([
          { path: ['providers', name, 'type'], message: 'cannot change without a restart' },
        ]);
    }
    await this.#addProviders(config);
    this.#applied = {
      config,
      policy: policyOf(config, this.#providers),
      authenticator: createAuthenticator(config.identities, config.issuers),
      readWebhook: createWebhookReader(config.issuers),
      isOperator: compileRules(config.file.operators ?? []),
    };
    for (const { name } of config.roles) this.#watchers.metrics.addRole(name);
    const changedProviders = config.providers.filter(
      ({ name, settings }) => !isDeepStrictEqual(settings, this.#providerSettings.get(name)),
    );
    return [
      ...READ_AT_START.filter((key) => !isDeepStrictEqual(config.file[key], this.#first.file[key])),
      ...changedProviders.map(({ name }) => `providers.${name}`),
    ];
  }

  isConfigured(provider: string): boolean {
    return this.applied.config.providers.some(({ name }) => name === provider);
  }

  faultOfBlock({ identity, claims = {} }: CallerPattern): string | undefined {
    const { identities } = this.applied.config.file;
    if (!Object.hasOwn(identities, identity))
      return `There is no identity "${identity}". The nearest is "${nearest(identity, Object.keys(identities))}".`;
    const hasClaims = identities[identity]?.type !== 'static';
    return hasClaims || Object.keys(claims).length === 0
      ? undefined
      : `The identity "${identity}" is static and has no claims, so this block would match nobody.`;
  }

  health(): ProviderHealth[] {
    return [...this.#providers.values()].map((provider) => provider.health());
  }

  start(): void {
    this.#hasStarted = true;
    for (const provider of this.#providers.values()) provider.start?.();
  }

  stop(): Promise<void> {
    return stopProviders(this.#providers);
  }

  async #addProviders(config: ResolvedConfig): Promise<void> {
    const { clock, log } = this.#watchers;
    const providers = config.providers.filter(({ name }) => !this.#providers.has(name));
    // With the keys that the rest of the broker seals with.
    const created = await createProviders(
      { ...config, providers, sealingKeys: this.#first.sealingKeys },
      clock,
      log,
    );
    for (const [name, provider] of created) {
      const watched = watchProvider(name, provider, this.#watchers);
      this.#providers.set(name, watched);
      if (this.#hasStarted) watched.start?.();
    }
    for (const { name, settings } of providers) this.#providerSettings.set(name, settings);
  }
}
