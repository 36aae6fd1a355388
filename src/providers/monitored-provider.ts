import { causeOf } from '../leases/ports/errors.ts';
import type { Clock } from '../leases/ports/clock.ts';
import type { Log, Operation } from '../leases/ports/observer.ts';
import type { CredentialOperations } from '../leases/ports/provider.ts';
import type { LoginLife, RunningProvider } from './provider-type.ts';
import type { Metrics, ProviderHealth } from '../telemetry/metrics.ts';

const PROBE_INTERVAL_MS = 15_000;
const PROBE_RETRY_MS = 3_000;

export interface Watchers {
  readonly metrics: Metrics;
  readonly clock: Clock;
  readonly log: Log;
}

export interface WatchedProvider extends RunningProvider<unknown> {
  health(): ProviderHealth;
}

function timed(
  name: string,
  provider: RunningProvider<unknown>,
  metrics: Metrics,
  onFailure: () => void,
): RunningProvider<unknown> {
  async function time<T>(operation: Operation, call: Promise<T>): Promise<T> {
    const startedAt = performance.now();
    let succeeded = false;
    try {
      const result = await call;
      succeeded = true;
      return result;
    } finally {
      metrics.countProviderCall(name, operation, succeeded, performance.now() - startedAt);
      if (!succeeded) onFailure();
    }
  }
  const timedKeeper = (keeper: CredentialOperations): CredentialOperations => ({
    renew: (request) => time('renew', keeper.renew(request)),
    revoke: (handle) => time('revoke', keeper.revoke(handle)),
  });
  const { guards } = provider;
  return {
    ...provider,
    ...timedKeeper(provider),
    ...(provider.isLockHeld && {
      isLockHeld: (handle) => time('renew', provider.isLockHeld?.(handle) as Promise<boolean>),
    }),
    guards: guards && { ...timedKeeper(guards), create: (run) => time('open', guards.create(run)) },
    source(role) {
      const source = provider.source(role);
      return { ...source, mint: (request) => time('open', source.mint(request)) };
    },
  };
}

/** The provider with its calls timed. Between `start` and `stop` it is probed, so that its health shows when idle. */
export function watchProvider(
  name: string,
  provider: RunningProvider<unknown>,
  { metrics, clock, log }: Watchers,
): WatchedProvider {
  let isUp = provider.probe === undefined;
  let hasFailed = false;
  let login: LoginLife | undefined;
  let cancelProbe: (() => void) | undefined;
  let isResting = false;

  function probeAfter(delayMs: number): void {
    cancelProbe?.();
    isResting = delayMs === PROBE_INTERVAL_MS;
    cancelProbe = clock.after(delayMs, () => void probe());
  }

  async function probe(): Promise<void> {
    isResting = false;
    try {
      login = await provider.probe?.();
      if (hasFailed) log.info({ provider: name }, 'provider is back');
      isUp = true;
    } catch (error) {
      if (!hasFailed && cancelProbe) log.error({ provider: name, cause: causeOf(error) }, 'provider is down');
      isUp = false;
    }
    hasFailed = !isUp;
    if (cancelProbe) probeAfter(isUp ? PROBE_INTERVAL_MS : PROBE_RETRY_MS);
  }

  metrics.addProvider(name);
  return {
    ...timed(name, provider, metrics, () => isResting && cancelProbe && probeAfter(PROBE_RETRY_MS)),
    start() {
      provider.start?.();
      if (provider.probe) probeAfter(0);
    },
    async stop() {
      cancelProbe?.();
      cancelProbe = undefined;
      await provider.stop?.();
    },
    health: () => ({
      provider: name,
      isUp,
      login: login && { remainingMs: Math.max(login.expiresAt - clock.now(), 0), ttlMs: login.ttlMs },
    }),
  };
}
