import type { KnownGuards } from '../guards/known-guards.ts';
import type { Run } from '../model/run.ts';
import type { Clock } from '../ports/clock.ts';
import type { Observer } from '../ports/observer.ts';
import type { Policy } from '../ports/policy.ts';
import { type GuardOperations, type Provider, ProviderError } from '../ports/provider.ts';
import type { Entropy, Sealer } from '../ports/crypto.ts';
import type { Store } from '../ports/store.ts';
import type { Presence } from '../presence.ts';
import type { Records } from '../records/records.ts';
import type { Gates } from './concurrency-limiter.ts';
import type { Recent } from '../support/recent.ts';
import type { Tasks } from './tasks.ts';
import { within } from './waiting.ts';
import { REQUEST_WAIT_MS } from '../model/timing.ts';

/** All that the lifecycle needs of the world. */
export interface Ports {
  readonly store: Store;
  readonly clock: Clock;
  readonly entropy: Entropy;
  readonly sealer: Sealer;
  readonly policy: Policy;
  readonly observe: Observer;
}

/** One replica's ports and working state. */
export interface Context extends Ports {
  readonly records: Records;
  /** Apart from other work, since a stop must wait for opens while wake-ups go on. */
  readonly opens: Tasks;
  readonly tasks: Tasks;
  readonly gates: Gates;
  readonly knownGuards: KnownGuards;
  /** By id, as they stood when this replica last read them. */
  readonly knownRuns: Recent<Run>;
  readonly presence: Presence;
}

/**
 * Who calls the provider for a revocation. A request does so itself, because its caller is waiting.
 * A wake-up hands the call to the mount's own lane, so that a slow mount cannot hold up other steps.
 */
export type Pace = 'at_once' | 'queued';

/** A request's wait for work that goes on without it. */
export function waitBriefly<T>(context: Context, work: Promise<T>): Promise<T | undefined> {
  return within(context.clock, REQUEST_WAIT_MS, context.tasks.track(work));
}

export function providerNamed(context: Context, name: string): Provider {
  const provider = context.policy.providers.get(name);
  if (provider) return provider;
  throw new ProviderError(
    'refused',
    `The provider "${name}" is not configured. Put it back to finish its leases.`,
  );
}

export function guardKeeperNamed(context: Context, name: string): GuardOperations {
  const { guards } = providerNamed(context, name);
  if (guards) return guards;
  throw new ProviderError('refused', `The provider "${name}" is now of a type that has no guards.`);
}
