import type { Run } from '../model/run.ts';

/** What a provider needs to find a credential again. Stored in the clear, so it holds no bare secret. */
export type Handle = Readonly<Record<string, string>>;

export type ParamValue = string | number | boolean | readonly string[];
export type Params = Readonly<Record<string, ParamValue>>;

/** What `POST /v1/introspect` says about a token that the broker itself vouches for. */
export interface TokenFacts {
  readonly tokenHash: string;
  readonly scopes: readonly string[];
  readonly audience: readonly string[];
}

export interface Minted {
  /** The secret. */
  readonly data: Readonly<Record<string, unknown>>;
  readonly handle: Handle;
  /** What the provider's own logs and lists call it. No secret. */
  readonly providerId?: string | undefined;
  /** When it dies unless renewed. Null if never. */
  readonly expiry: { readonly ttlMs: number } | { readonly at: number } | null;
  readonly renewable: boolean;
  /** True only if `revoke` really stops it from working. */
  readonly revocable: boolean;
  /** True only if it dies with the guard that it was minted under. */
  readonly guarded: boolean;
  readonly tokenFacts?: TokenFacts;
  /** Others are kept out while it lasts, as by a lock. So it is revoked only once its holder must have stopped. */
  readonly lock?: { readonly checkEveryMs: number };
  /** For what never expires: how often to ask `confirm` whether it is still there. */
  /** It works only this long after the mint, and is not delivered sooner. */
  readonly settleMs?: number | undefined;
  /** Why it must not be delivered. It is then recorded and revoked. */
  readonly rejection?: string;
}

export interface GuardAccess {
  readonly secret: string;
  readonly handle: Handle;
}

export interface MintRequest {
  readonly leaseId: string;
  readonly run: Run;
  readonly params: Params;
  /** Null for a provider that has no guards. */
  readonly guard: GuardAccess | null;
}

/** One role's view of its provider. */
export interface CredentialSource {
  /** Calls to one mount share a concurrency limit, so that a dead mount holds up no other. */
  readonly mount: string;
  /** The longest that `mint` takes to settle. */
  readonly mintTimeoutMs: number;
  /** Returns the params to mint with, or throws the code `invalid_params`. */
  acceptParams(params: Params): Params;
  /**
   * Where the lease's id decides what the mint will make, its handle. That is saved with the intent, and revoked
   * if the open is cut short. `revoke` must then allow for any part of it never having been made.
   */
  foreseeHandle?(leaseId: string): Handle;
  /** Never aborted by the broker: a cut-off mint can leave a credential that nobody knows of. */
  mint(request: MintRequest): Promise<Minted>;
}

export interface RenewRequest {
  readonly handle: Handle;
  /** The life to ask for, from now. */
  readonly ttlMs: number;
  readonly expiresAt: number;
}

export type Renewal =
  | { readonly outcome: 'renewed'; readonly ttlMs: number }
  /** It lives until its expiry, and cannot be extended. */
  | { readonly outcome: 'exhausted' }
  | { readonly outcome: 'gone' };

/** Every method rejects with a `ProviderError`. A rejected call may have taken effect. */
export interface CredentialOperations {
  /** Called only for what was minted as `renewable`. */
  renew(request: RenewRequest): Promise<Renewal>;
  /** Resolves only once the credential is confirmed gone, also if it was gone before. */
  revoke(handle: Handle): Promise<void>;
}

/** Guards are per-run parents that take a run's credentials with them when they expire. */
export interface GuardOperations extends CredentialOperations {
  create(run: Run): Promise<GuardAccess & { readonly ttlMs: number }>;
}

export interface Provider extends CredentialOperations {
  readonly guards?: GuardOperations;
  /** False once it is gone. Called only for what was minted with `confirmEveryMs`. */
  isLockHeld?(handle: Handle): Promise<boolean>;
}

export type ProviderFailure =
  /** No answer, or one that may well differ next time. */
  | 'unavailable'
  /** The provider denied access. A dead guard looks like this too. */
  | 'denied'
  /** The provider objects to what the caller sent as params. */
  | 'bad_params'
  /** It is exclusive, and someone has it. */
  | 'held'
  | 'refused';

/** What the caller can use beside the message. */
export interface ErrorDetails {
  readonly retryAfterMs?: number | undefined;
  /** With `held`: who has it, in the provider's own terms. */
  readonly holder?: Readonly<Record<string, string>> | undefined;
}

/** Its message reaches logs, records and callers. It has no `cause`, because library errors carry secrets. */
export class ProviderError extends Error {
  override readonly name = 'ProviderError';
  readonly failure: ProviderFailure;
  /** The call may have taken effect, or may yet: it arrived, for all that is known, and was not answered or undone. */
  readonly unanswered: boolean;
  readonly details: ErrorDetails;

  constructor(
    failure: ProviderFailure,
    message: string,
    { unanswered = false, ...details }: ErrorDetails & { readonly unanswered?: boolean } = {},
  ) {
    super(message);
    this.failure = failure;
    this.unanswered = unanswered;
    this.details = details;
  }
}
