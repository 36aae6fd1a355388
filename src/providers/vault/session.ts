import { causeOf } from '../../leases/ports/errors.ts';
import { ProviderError } from '../../leases/ports/provider.ts';
import { renewalDelayMs } from '../../leases/model/timing.ts';
import type { ProviderContext } from '../provider-type.ts';
import { authOf, type VaultCall, type VaultClient, type VaultReply } from './client.ts';
import { type Login, logIn } from './login.ts';
import type { VaultAuth } from './settings.ts';

/** After a failed login, calls get its error for this long, so that a flood of them is no flood of logins. */
const LOGIN_PAUSE_MS = 250;
const REFUSED_LOGIN_PAUSE_MS = 2_000;
const UPKEEP_RETRY_MS = 2_000;
const MIN_UPKEEP_DELAY_MS = 250;

function isDenied(error: unknown): boolean {
  return error instanceof ProviderError && error.failure === 'denied';
}

/** The broker's own Vault login: kept renewed, and done again when it is lost or nears its maximum. */
export class Session {
  readonly #client: VaultClient;
  readonly #auth: VaultAuth;
  readonly #context: ProviderContext;
  #login: Login | undefined;
  #pending: Promise<Login> | undefined;
  #failure: { error: ProviderError; until: number } | undefined;
  #keptUp = false;
  #cancelUpkeep: (() => void) | undefined;

  constructor(client: VaultClient, auth: VaultAuth, context: ProviderContext) {
    this.#client = client;
    this.#auth = auth;
    this.#context = context;
  }

  start(): void {
    this.#keptUp = true;
    void this.#keepUp();
  }

  stop(): void {
    this.#keptUp = false;
    this.#cancelUpkeep?.();
  }

  async current(): Promise<Login> {
    return this.#login ?? this.#logIn();
  }

  /** Calls Vault as the broker. Vault did nothing for a token that it denied, so one repeat is safe. */
  async call(call: VaultCall): Promise<VaultReply> {
    const login = await this.current();
    try {
      return await this.#client.call(login.token, call);
    } catch (error) {
      if (!isDenied(error) || !(await this.#isLost(login))) throw error;
    }
    return this.#client.call((await this.current()).token, call);
  }

  async #isLost(login: Login): Promise<boolean> {
    const lookup = this.#client.call(login.token, { method: 'GET', path: 'auth/token/lookup-self' });
    const lost = await lookup.then(() => false, isDenied);
    if (lost && this.#login === login) this.#login = undefined;
    return lost;
  }

  #logIn(): Promise<Login> {
    if (this.#failure && this.#context.clock.now() < this.#failure.until)
      return Promise.reject(this.#failure.error);
    this.#pending ??= this.#attemptLogin().finally(() => (this.#pending = undefined));
    return this.#pending;
  }

  async #attemptLogin(): Promise<Login> {
    const { clock, log, name } = this.#context;
    try {
      const login = await logIn(this.#client, this.#auth, this.#context);
      if (login.token !== this.#login?.token)
        log.info({ provider: name, method: this.#auth.method }, 'logged in to Vault');
      this.#login = login;
      this.#failure = undefined;
      if (login.ttlMs === null) this.#cancelUpkeep?.();
      else this.#keepUpAfter(renewalDelayMs(login.ttlMs, this.#context.entropy.fraction()));
      return login;
    } catch (cause) {
      // Never `denied`: that would pass for a fault of the caller's role.
      const error = new ProviderError('unavailable', `The broker cannot log in to Vault. ${causeOf(cause)}`);
      if (error.message !== this.#failure?.error.message)
        log.error({ provider: name, cause: error.message }, 'Vault login failed');
      const isOutage = cause instanceof ProviderError && cause.failure === 'unavailable';
      this.#failure = { error, until: clock.now() + (isOutage ? LOGIN_PAUSE_MS : REFUSED_LOGIN_PAUSE_MS) };
      throw error;
    }
  }

  #keepUpAfter(delayMs: number): void {
    this.#cancelUpkeep?.();
    if (!this.#keptUp) return;
    this.#cancelUpkeep = this.#context.clock.after(
      Math.max(delayMs, MIN_UPKEEP_DELAY_MS),
      () => void this.#keepUp(),
    );
  }

  /** Resolves to false if renewing will not keep the login for long. */
  async #renew({ token, ttlMs, renewable }: Login): Promise<boolean> {
    if (!renewable || ttlMs === null) return false;
    const grantedMs =
      authOf(await this.#client.call(token, { path: 'auth/token/renew-self' })).lease_duration * 1000;
    if (grantedMs < ttlMs) return false;
    this.#keepUpAfter(renewalDelayMs(grantedMs, this.#context.entropy.fraction()));
    return true;
  }

  async #keepUp(): Promise<void> {
    try {
      const renewed = this.#login && (await this.#renew(this.#login).catch(() => false));
      // The old token is left to expire, since calls in flight still use it.
      if (!renewed) await this.#logIn();
    } catch {
      this.#keepUpAfter(UPKEEP_RETRY_MS);
    }
  }
}
