import type { Finding } from '../providers/provider-type.ts';
import { systemClock } from '../store/system-clock.ts';
import { createLog } from '../telemetry/log.ts';
import { openBackend, StartError } from './backend.ts';
import type { ResolvedConfig } from '../config/resolve.ts';
import { configWarnings } from '../config/warnings.ts';
import { createProviders, stopProviders } from './providers.ts';

export interface CheckResult extends Finding {
  /** `config`, `store`, `identity NAME` or `provider NAME`. */
  readonly subject: string;
}

const silent = (): ReturnType<typeof createLog> => createLog('silent', 'stderr');

async function checkStore(config: ResolvedConfig): Promise<Finding[]> {
  if (!config.redis) return [];
  try {
    const { backend, warnings } = await openBackend(config, silent());
    await backend.close();
    return [
      { level: 'ok', message: 'Redis answers.' },
      ...warnings.map((message) => ({ level: 'warning' as const, message })),
    ];
  } catch (error) {
    if (error instanceof StartError) return [{ level: 'error', message: error.message }];
    throw error;
  }
}

/** Tries the store and each provider as the broker would use them. It changes no run and mints nothing. */
export async function* checkServices(config: ResolvedConfig): AsyncGenerator<CheckResult> {
  for (const message of configWarnings(config)) yield { subject: 'config', level: 'warning', message };
  for (const finding of await checkStore(config)) yield { subject: 'store', ...finding };
  for (const { name, issuer, keys } of config.issuers) {
    const failure = await keys.refresh();
    yield {
      subject: `identity ${name}`,
      level: failure ? 'error' : 'ok',
      message: failure ?? `${issuer} publishes its keys.`,
    };
  }
  const providers = await createProviders(config, systemClock, silent());
  try {
    for (const { name, roles } of config.providers) {
      for (const finding of (await providers.get(name)?.check(roles)) ?? [])
        yield { subject: `provider ${name}`, ...finding };
    }
  } finally {
    await stopProviders(providers);
  }
}
