import type { Static, TSchema } from 'typebox';
import type { Clock } from '../leases/ports/clock.ts';
import type { Log } from '../leases/ports/observer.ts';
import type { Provider, CredentialSource } from '../leases/ports/provider.ts';
import type { Entropy, Sealer } from '../leases/ports/crypto.ts';
import type { ParamRules } from './params.ts';
import type { ConfigIssue, SecretRef } from './settings.ts';

/** The part of a role that its provider reads. */
export interface RoleSettings<With> {
  readonly name: string;
  readonly with: With;
  readonly params: ParamRules;
}

export interface ProviderContext {
  readonly name: string;
  readonly clock: Clock;
  readonly entropy: Entropy;
  readonly sealer: Sealer;
  readonly log: Log;
  /** The longest that a run lasts. */
  readonly maxRunMs: number;
  /** Reads anew each time, so that a rotated file is picked up. */
  readSecret(secret: SecretRef): string;
  readFile(path: string): string;
}

/** For a provider none of whose credentials is renewable. */
export const NO_RENEWAL: Pick<Provider, 'renew'> = { renew: async () => ({ outcome: 'exhausted' }) };

export interface Finding {
  readonly level: 'ok' | 'warning' | 'error';
  readonly message: string;
}

/** The broker's own login at a provider. Both are Infinity for one that never expires. */
export interface LoginLife {
  readonly expiresAt: number;
  /** What it had when it was new. */
  readonly ttlMs: number;
}

export interface RunningProvider<With> extends Provider {
  source(role: RoleSettings<With>): CredentialSource;
  /** Tries the access that these roles need, without minting for any of them. */
  check(roles: readonly RoleSettings<With>[]): Promise<Finding[]>;
  /** One cheap call that shows whether the provider answers and knows the broker. Rejects with a `ProviderError`. */
  probe?(): Promise<LoginLife | undefined>;
  /** Begins background work, such as keeping a login alive. A provider that is down must not fail it. */
  start?(): void;
  /** Lets go of timers and connections. It revokes nothing. */
  stop?(): Promise<void>;
}

/** A kind of provider, as the catalog lists it. Only `create` may load its SDK. */
export interface ProviderType<Settings extends TSchema = TSchema, With extends TSchema = TSchema> {
  /** The schema of an entry under `providers`, its `type` included. */
  readonly settings: Settings;
  /** The schema of a role's `with`. */
  readonly roleSettings: With;
  /** Keys of `with` that are paths. A claim or var that is put into one cannot add a segment. */
  readonly segmentedFields?: readonly string[];
  /** Keys of `with` that hold patterns. A claim or var that is put into one cannot be a wildcard. */
  readonly patternFields?: readonly string[];
  /** What the schema cannot say. Paths start at the provider's entry. */
  checkSettings(settings: Static<Settings>): ConfigIssue[];
  /** Paths start at the role. */
  checkRole(role: RoleSettings<Static<With>>, settings: Static<Settings>): ConfigIssue[];
  create(settings: Static<Settings>, context: ProviderContext): Promise<RunningProvider<Static<With>>>;
}
