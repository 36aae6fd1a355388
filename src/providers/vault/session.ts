import { renewalDelayMs } from '../../leases/model/timing.ts';
import { causeOf } from '../../leases/ports/errors.ts';
import { ProviderError } from '../../leases/ports/provider.ts';
import { trimSlash } from '../../util/network.ts';
import { readProviderSecret } from '../failures.ts';
import type { ProviderContext } from '../provider-type.ts';
import { POD_TOKEN } from '../settings.ts';
import { authOf, type VaultCall, type VaultClient, type VaultReply } from './client.ts';
import type { VaultAuth } from './settings.ts';

// After a failed login, calls fail with the same error for a while, so that a flood of calls causes no flood of logins.
const PAUSE_AFTER_OUTAGE_MS = 250;
const PAUSE_AFTER_REFUSAL_MS = 2_000;

const REFRESH_RETRY_MS = 2_000;
const MIN_REFRESH_DELAY_MS = 250;

/** Asks Vault about the token that makes the call. */
export const LOOKUP_SELF: VaultCall = { method: 'GET', path: 'auth/token/lookup-self' };

/** The broker's own Vault token. */
interface Login {
  readonly token: string;
  /** Null if the token never expires. */
  readonly ttlMs: number | null;
  readonly renewable: boolean;
}

async function lookUpToken(client: VaultClient, token: string): Promise<Login> {
  const { data } = await client.call(token, LOOKUP_SELF);
  const expires = typeof data?.expire_time === 'string' && typeof data.ttl === 'number';
  return { token, ttlMs: expires ? Number(data.ttl) * 1000 : null, renewable: data?.renewable === true };
}

/** `secret` is the value in the body that must not appear in an error message. */
async function logInAtMount(
  client: VaultClient,
  mount: string,
  body: Record<string, string>,
  secret: string,
): Promise<Login> {
  const auth = authOf(
    await client.call(null, { path: `auth/${trimSlash(mount)}/login`, body, secrets: [secret] }),
  );
  return { token: auth.client_token, ttlMs: auth.lease_duration * 1000 || null, renewable: auth.renewable };
}

/** Reads the configured secret at every login, because Vault Agent and the kubelet rotate such files. */
function logIn(client: VaultClient, auth: VaultAuth, context: ProviderContext): Promise<Login> {
  switch (auth.method) {
    case 'token':
      return lookUpToken(client, readProviderSecret(context, auth.token));
    case 'approle': {
      const roleId =
        typeof auth.role_id === 'string' ? auth.role_id : readProviderSecret(context, auth.role_id);
      const secretId = readProviderSecret(context, auth.secret_id);
      return logInAtMount(
        client,
        auth.mount ?? 'approle',
        { role_id: roleId, secret_id: secretId },
        secretId,
      );
    }
    case 'kubernetes': {
      const jwt = readProviderSecret(context, auth.token ?? POD_TOKEN);
      return logInAtMount(client, auth.mount ?? 'kubernetes', { role: auth.role, jwt }, jwt);
    }
  }
}

function isDenied(error: unknown): boolean {
  return error instanceof ProviderError && error.failure === 'denied';
}

/**
 * Calls Vault with the broker's own login. From `start` until `stop`, the session renews the login
 * in the background. It logs in again when the token stops working or nears its maximum TTL.
 */
export class VaultSession {
  readonly #client: VaultClient;
  readonly #auth: VaultAuth;
  readonly #context: ProviderContext;
  #login: Login | undefined;
  #loginInFlight: Promise<Login> | undefined;
  #lastFailure: { error: ProviderError; retryAt: number } | undefined;
  #isStarted = false;
  #cancelRefresh: (() => void) | undefined;

  constructor(client: VaultClient, auth: VaultAuth, context: ProviderContext) {
    this.#client = client;
    this.#auth = auth;
    this.#context = context;
  }

  start(): void {
    this.#isStarted = true;
    void this.#refresh();
  }

  stop(): void {
    this.#isStarted = false;
    this.#cancelRefresh?.();
  }

  /** Returns the current login, and logs in first if there is none. */
  async ensureLogin(): Promise<Login> {
    return this.#login ?? this.#logInOnce();
  }

  /** If the token no longer works, logs in and repeats the call. That is safe: a denied call has no effect. */
  async call(call: VaultCall): Promise<VaultReply> {
    const login = await this.ensureLogin();
    try {
      return await this.#client.call(login.token, call);
    } catch (error) {
      if (!isDenied(error) || !(await this.#discardIfInvalid(login))) throw error;
    }
    return this.#client.call((await this.ensureLogin()).token, call);
  }

  /**
   * Resolves to true, and forgets the login, if the token no longer works. Vault answers 403 both for an
   * invalid token and for a path that the policy forbids, so a lookup has to tell the two apart.
   */
  async #discardIfInvalid(login: Login): Promise<boolean> {
    const isInvalid = await this.#client.call(login.token, LOOKUP_SELF).then(() => false, isDenied);
    if (isInvalid && this.#login === login) this.#login = undefined;
    return isInvalid;
  }

  /** Concurrent calls share one attempt to log in, and no attempt is made during the pause after a failure. */
  #logInOnce(): Promise<Login> {
    if (this.#lastFailure && this.#context.clock.now() < this.#lastFailure.retryAt)
      return Promise.reject(this.#lastFailure.error);
    this.#loginInFlight ??= this.#attemptLogin().finally(() => (this.#loginInFlight = undefined));
    return this.#loginInFlight;
  }

  async #attemptLogin(): Promise<Login> {
    const { clock, entropy, log, name } = this.#context;
    try {
      const login = await logIn(this.#client, this.#auth, this.#context);
      if (login.token !== this.#login?.token)
        log.info({ provider: name, method: this.#auth.method }, 'logged in to Vault');
      this.#login = login;
      this.#lastFailure = undefined;
      if (login.ttlMs === null) this.#cancelRefresh?.();
      else this.#scheduleRefresh(renewalDelayMs(login.ttlMs, entropy.fraction()));
      return login;
    } catch (cause) {
      // Always `unavailable`, because `denied` would look like a problem with the role that the caller asked for.
      const error = new ProviderError('unavailable', `The broker cannot log in to Vault. ${causeOf(cause)}`);
      if (error.message !== this.#lastFailure?.error.message)
        log.error({ provider: name, cause: error.message }, 'Vault login failed');
      const isOutage = cause instanceof ProviderError && cause.failure === 'unavailable';
      const pauseMs = isOutage ? PAUSE_AFTER_OUTAGE_MS : PAUSE_AFTER_REFUSAL_MS;
      this.#lastFailure = { error, retryAt: clock.now() + pauseMs };
      throw error;
    }
  }

  #scheduleRefresh(delayMs: number): void {
    this.#cancelRefresh?.();
    if (!this.#isStarted) return;
    this.#cancelRefresh = this.#context.clock.after(
      Math.max(delayMs, MIN_REFRESH_DELAY_MS),
      () => void this.#refresh(),
    );
  }

  /** Renews the login, or else logs in again. Never rejects. */
  async #refresh(): Promise<void> {
    try {
      const isRenewed = this.#login && (await this.#renew(this.#login).catch(() => false));
      // The old token is left to expire and is not revoked, because calls in flight still use it.
      if (!isRenewed) await this.#logInOnce();
    } catch {
      this.#scheduleRefresh(REFRESH_RETRY_MS);
    }
  }

  /** Resolves to false if the token is not renewable, or if Vault shortens the TTL because the maximum is near. */
  async #renew({ token, ttlMs, renewable }: Login): Promise<boolean> {
    if (!renewable || ttlMs === null) return false;
    const reply = await this.#client.call(token, { path: 'auth/token/renew-self' });
    const grantedMs = authOf(reply).lease_duration * 1000;
    if (grantedMs < ttlMs) return false;
    this.#scheduleRefresh(renewalDelayMs(grantedMs, this.#context.entropy.fraction()));
    return true;
  }
}
