import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Lease, OpenedLease, OpenRequest } from '../api/leases.ts';
import type { Heartbeat, Receipt } from '../api/runs.ts';
import type { BrokerConnection, BrokerRequest } from './broker-connection.ts';
import { hasCode, SubletError } from './errors.ts';
import { type LeaseListeners, LeaseTracker } from './lease-tracker.ts';
import { unlessAborted, withJitter, withRetries } from './retry.ts';
import type { Settings } from './settings.ts';

/**
 * Applies even if the heartbeat timeout is long, because heartbeats are how the client learns of a lost
 * lease.
 */
const MAX_HEARTBEAT_INTERVAL_MS = 10_000;
const MIN_HEARTBEAT_REQUEST_TIMEOUT_MS = 1_000;
const MIN_HEARTBEAT_RETRY_MS = 250;
/** When a lease reaches its maximum, an extra heartbeat is sent this much later to learn of the loss. */
const MAX_EXPIRY_CHECK_DELAY_MS = 250;

export interface RunListeners extends LeaseListeners {
  /** Called once if the run ends other than by `end()`, with the run's end reason or `unknown_to_broker`. */
  onEnded?: ((reason: string) => void) | undefined;
  /** Called with the error when heartbeats begin to fail, and with null when they work again. */
  onOutage?: ((error: SubletError | null) => void) | undefined;
}

export interface CallOptions {
  /** Aborts the call and its retries. */
  signal?: AbortSignal | undefined;
}

export interface OpenOptions extends CallOptions {
  /** Values for the params that the role takes. */
  params?: OpenRequest['params'];
}

interface RunInit {
  readonly connection: BrokerConnection;
  readonly settings: Settings;
  readonly listeners: RunListeners;
  readonly token: string;
  readonly joined: boolean;
  /** The broker's reply to the request that began or joined the run. */
  readonly reply: Pick<Heartbeat, 'id' | 'deadline' | 'heartbeat_timeout_seconds'>;
  /** When that request was sent, by `performance.now()`. */
  readonly sentAt: number;
}

/**
 * A live run, which sends heartbeats until `end()` is called. The heartbeats do not keep the process alive.
 * Get a run from {@link startRun}.
 */
export class Run {
  readonly id: string;
  /** The time at which the broker ends the run, if the run has not ended before. */
  readonly deadline: string;
  /** True if another process began the run. */
  readonly joined: boolean;
  /** The broker's URL. */
  readonly address: string;
  /** How long the broker keeps the run without a heartbeat. */
  readonly heartbeatTimeoutSeconds: number;
  readonly #connection: BrokerConnection;
  readonly #token: string;
  readonly #listeners: RunListeners;
  readonly #retryTimeoutMs: number;
  readonly #heartbeatIntervalMs: number;
  readonly #leases: LeaseTracker;
  readonly #opensInFlight = new Set<Promise<unknown>>();
  /** The leases on which `close()` has been called. */
  readonly #closingIds = new Set<string>();
  /** Aborted by `end()`, or when the broker says that the run has ended. */
  readonly #ended = new AbortController();
  #heartbeatTimer: NodeJS.Timeout | undefined;
  /** When the last heartbeat that the broker answered was sent, by `performance.now()`. */
  #confirmedAt: number;
  #inOutage = false;
  #ending: Promise<Receipt> | undefined;

  /** @internal */
  constructor({ connection, settings, listeners, token, joined, reply, sentAt }: RunInit) {
    this.id = reply.id;
    this.deadline = reply.deadline;
    this.joined = joined;
    this.address = settings.address;
    this.heartbeatTimeoutSeconds = reply.heartbeat_timeout_seconds;
    this.#connection = connection;
    this.#token = token;
    this.#listeners = listeners;
    this.#retryTimeoutMs = settings.retryTimeoutMs;
    this.#heartbeatIntervalMs = Math.min(
      (this.heartbeatTimeoutSeconds * 1000) / 3,
      MAX_HEARTBEAT_INTERVAL_MS,
    );
    this.#leases = new LeaseTracker(listeners);
    this.#confirmedAt = sentAt;
    setMaxListeners(0, this.#ended.signal);
    this.#scheduleHeartbeat(this.#heartbeatIntervalMs);
  }

  /** The run token. Pass it to a child process as `SUBLET_RUN_TOKEN` to let that process join the run. */
  get token(): string {
    return this.#token;
  }

  /**
   * For how many more seconds the broker is sure to keep the run's locks, such as a state lock, if no further
   * heartbeat arrives. Work that depends on a lock must have stopped by then. Inside `onLost` and `onEnded`,
   * this is the time left to stop that work.
   *
   * @example
   * if (run.confirmedForSeconds < 5) apply.kill();
   */
  get confirmedForSeconds(): number {
    return Math.max(this.heartbeatTimeoutSeconds - (performance.now() - this.#confirmedAt) / 1000, 0);
  }

  /**
   * Opens a lease. Retries share an idempotency key, so an outage never yields two credentials.
   *
   * @example
   * const { data } = await run.open('web-cert', { params: { common_name: 'api.example.com' } });
   */
  async open(role: string, { params, signal }: OpenOptions = {}): Promise<OpenedLease> {
    const ended = this.#ended.signal;
    ended.throwIfAborted();
    signal?.throwIfAborted();
    const request = {
      method: 'POST',
      path: '/v1/runs/self/leases',
      body: { role, params },
      idempotencyKey: randomUUID(),
      joined: this.joined,
      // A request in flight is dropped only when this client's own run ends, because that revokes the lease
      // anyway. In every other case the client needs the reply in order to close the lease.
      signal: this.joined ? undefined : ended,
    } as const;
    const stopRetries = AbortSignal.any([ended, ...(signal ? [signal] : [])]);
    const opening = withRetries(this.#retryTimeoutMs, stopRetries, () =>
      this.#send<OpenedLease>(request),
    ).then(async (lease) => {
      this.#leases.add(lease);
      if (signal?.aborted && !ended.aborted) await this.close(lease.id);
      return lease;
    });
    const inFlight: Promise<unknown> = opening
      .catch(() => undefined)
      .finally(() => this.#opensInFlight.delete(inFlight));
    this.#opensInFlight.add(inFlight);
    return unlessAborted(opening, signal);
  }

  /**
   * Gets a lease's current expiry. The broker renews leases by itself, so no lease depends on this call.
   *
   * @example
   * const { expires_at } = await run.renew(lease.id);
   */
  async renew(leaseId: string, options: CallOptions = {}): Promise<Lease> {
    try {
      return await this.#call('POST', `/v1/leases/${encodeURIComponent(leaseId)}/renew`, options);
    } catch (error) {
      if (hasCode(error, 'lease_closed') && !this.#closingIds.has(leaseId))
        this.#leases.markLost(leaseId, error.reason ?? 'closed');
      throw error;
    }
  }

  /**
   * Closes a lease. The lease's `state` is `revoked` once the provider has confirmed the revocation. If the
   * state is `revoking` or `stuck`, the broker keeps trying.
   *
   * @example
   * const { state } = await run.close(lease.id);
   */
  async close(leaseId: string, options: CallOptions = {}): Promise<Lease> {
    this.#closingIds.add(leaseId);
    const lease = await this.#call<Lease>('DELETE', `/v1/leases/${encodeURIComponent(leaseId)}`, options);
    this.#leases.markClosed(lease);
    return lease;
  }

  /**
   * Gets a run token that opens only the given roles, to hand to a child process.
   *
   * @example
   * const env = { ...process.env, SUBLET_RUN_TOKEN: await run.narrowedToken(['orders-readonly']) };
   */
  async narrowedToken(roles: readonly string[], options: CallOptions = {}): Promise<string> {
    return (await this.#call<{ token: string }>('POST', '/v1/runs/self/tokens', options, { roles })).token;
  }

  /** Gets the broker's record of the run and all of its leases, without secrets. */
  receipt(options: CallOptions = {}): Promise<Receipt> {
    return this.#call('GET', '/v1/runs/self', options);
  }

  /**
   * Ends the run, which revokes its leases. A joined run is not ended: only the leases that this client
   * opened are closed, and the receipt lists only those. Heartbeats stop even if the call fails, so the
   * broker then ends the run after the heartbeat timeout.
   *
   * @example
   * const run = await startRun();
   * try {
   *   await migrate((await run.open('orders-db')).data);
   * } finally {
   *   await run.end();
   * }
   */
  end(options: CallOptions = {}): Promise<Receipt> {
    this.#markEnded(
      new SubletError('run_ended', 'The run has been ended by this client.', { reason: 'completed' }),
    );
    this.#ending ??= unlessAborted(Promise.all(this.#opensInFlight), options.signal)
      .then(() => (this.joined ? this.#leaveJoinedRun(options) : this.#endOwnRun(options)))
      .catch((error: unknown) => {
        this.#ending = undefined;
        throw error;
      })
      .finally(() => this.#connection.close());
    return this.#ending;
  }

  async #leaveJoinedRun(options: CallOptions): Promise<Receipt> {
    await Promise.all(this.#leases.activeIds().map((id) => this.close(id, options)));
    const receipt = await this.receipt(options);
    return { ...receipt, leases: receipt.leases.filter(({ id }) => this.#leases.has(id)) };
  }

  async #endOwnRun(options: CallOptions): Promise<Receipt> {
    const receipt = await this.#call<Receipt>('DELETE', '/v1/runs/self', options);
    if (receipt.end_reason !== 'completed') this.#markLeasesLost(receipt.end_reason ?? 'unknown_to_broker');
    for (const lease of receipt.leases) this.#leases.markClosed(lease);
    return receipt;
  }

  /** Makes one attempt, with the run token. */
  #send<Reply>(request: Omit<BrokerRequest, 'token'>): Promise<Reply> {
    return this.#connection.send({ ...request, token: this.#token });
  }

  /** Sends a request with retries. */
  #call<Reply>(
    method: BrokerRequest['method'],
    path: string,
    { signal }: CallOptions,
    body?: unknown,
  ): Promise<Reply> {
    return withRetries(this.#retryTimeoutMs, signal, () => this.#send({ method, path, signal, body }));
  }

  /** Stops the heartbeats. From here on, `open()` throws the given error. */
  #markEnded(error: SubletError): void {
    clearTimeout(this.#heartbeatTimer);
    this.#ended.abort(error);
  }

  #exceptClosing(leaseIds: readonly string[]): string[] {
    return leaseIds.filter((id) => !this.#closingIds.has(id));
  }

  #markLeasesLost(reason: string): void {
    for (const id of this.#exceptClosing(this.#leases.activeIds())) this.#leases.markLost(id, reason);
  }

  #scheduleHeartbeat(delayMs: number): void {
    this.#heartbeatTimer = setTimeout(() => void this.#sendHeartbeat(), delayMs).unref();
  }

  async #sendHeartbeat(): Promise<void> {
    const { signal } = this.#ended;
    const activeBefore = this.#leases.activeIds();
    const timeoutMs = Math.max(this.#heartbeatIntervalMs / 2, MIN_HEARTBEAT_REQUEST_TIMEOUT_MS);
    const sentAt = performance.now();
    let reply: Heartbeat;
    try {
      reply = await this.#send({ method: 'POST', path: '/v1/runs/self/heartbeat', timeoutMs, signal });
    } catch (error) {
      if (!signal.aborted) this.#handleFailedHeartbeat(error as SubletError);
      return;
    }
    if (signal.aborted) return;

    try {
      if (this.#inOutage) this.#listeners.onOutage?.(null);
      this.#leases.applyHeartbeat(reply, this.#exceptClosing(activeBefore));
    } finally {
      // A listener that throws causes an unhandled rejection. If the process survives, heartbeats must
      // continue.
      this.#inOutage = false;
      // Set last, so that `onLost` sees the time that is left from the previous heartbeat.
      this.#confirmedAt = sentAt;
      const now = Date.now();
      const untilExpiryCheckMs = this.#leases.nextMaxExpiryAt(now) - now + MAX_EXPIRY_CHECK_DELAY_MS;
      if (!signal.aborted) this.#scheduleHeartbeat(Math.min(this.#heartbeatIntervalMs, untilExpiryCheckMs));
    }
  }

  #handleFailedHeartbeat(error: SubletError): void {
    if (error.code === 'run_ended' || error.code === 'invalid_token') {
      const reason = error.reason ?? 'unknown_to_broker';
      this.#markEnded(error);
      this.#markLeasesLost(reason);
      this.#listeners.onEnded?.(reason);
      return;
    }
    this.#scheduleHeartbeat(withJitter(Math.max(MIN_HEARTBEAT_RETRY_MS, this.#heartbeatIntervalMs / 10)));
    if (!this.#inOutage) this.#listeners.onOutage?.(error);
    this.#inOutage = true;
  }
}
