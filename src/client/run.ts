import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Lease, OpenedLease, OpenRequest } from '../api/leases.ts';
import type { Heartbeat, Receipt } from '../api/runs.ts';
import { hasCode, SubletError } from './errors.ts';
import { Holdings, type LeaseListeners } from './holdings.ts';
import type { Call, Http } from './http.ts';
import { retrying, unlessAborted } from './retry.ts';
import type { Settings } from './settings.ts';

/** Above the time that a broker takes to answer or to say that it cannot. */
export const CALL_TIMEOUT_MS = 15_000;

/** Also under a long heartbeat timeout, since heartbeats are how a loss is noticed. */
const MAX_HEARTBEAT_INTERVAL_MS = 10_000;
const HEARTBEAT_RETRY_MS = 250;

export interface RunListeners extends LeaseListeners {
  /** Called once if the run ends other than by `end()`. The reason is the run's, or `unknown_to_broker`. */
  onEnded?: ((reason: string) => void) | undefined;
  /** Called with the error when heartbeats begin to fail, and with null when they work again. */
  onOutage?: ((error: SubletError | null) => void) | undefined;
}

export interface CallOptions {
  /** Stops the call and its retries. */
  signal?: AbortSignal | undefined;
}

export interface OpenOptions extends CallOptions {
  params?: OpenRequest['params'];
}

export interface RunParts {
  readonly http: Http;
  readonly settings: Settings;
  readonly listeners: RunListeners;
  readonly token: string;
  readonly joined: boolean;
  readonly run: Pick<Heartbeat, 'id' | 'deadline' | 'heartbeat_timeout_seconds'>;
  /** When the call that gave `run` was sent, by `performance.now()`. */
  readonly sentAt: number;
}

/**
 * A live run. It sends heartbeats until `end()`, and they do not keep the process alive.
 * Get one from {@link startRun}.
 */
export class Run {
  readonly id: string;
  /** When the broker ends the run at the latest. */
  readonly deadline: string;
  /** True if another process began the run. */
  readonly joined: boolean;
  readonly address: string;
  readonly heartbeatTimeoutSeconds: number;
  readonly #parts: RunParts;
  readonly #holdings: Holdings;
  readonly #intervalMs: number;
  readonly #opens = new Set<Promise<unknown>>();
  readonly #closing = new Set<string>();
  /** Aborted by `end()`, or when the broker says that the run is over. */
  readonly #over = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #confirmedAt: number;
  #inOutage = false;
  #ending: Promise<Receipt> | undefined;

  /** @internal */
  constructor(parts: RunParts) {
    this.#parts = parts;
    this.id = parts.run.id;
    this.deadline = parts.run.deadline;
    this.joined = parts.joined;
    this.address = parts.settings.address;
    this.heartbeatTimeoutSeconds = parts.run.heartbeat_timeout_seconds;
    this.#confirmedAt = parts.sentAt;
    this.#holdings = new Holdings(parts.listeners);
    this.#intervalMs = Math.min((parts.run.heartbeat_timeout_seconds * 1000) / 3, MAX_HEARTBEAT_INTERVAL_MS);
    setMaxListeners(0, this.#over.signal);
    this.#beatAfter(this.#intervalMs);
  }

  /** The run's own token. Pass it to a child process as `SUBLET_RUN_TOKEN` to let it join. */
  get token(): string {
    return this.#parts.token;
  }

  /**
   * For how much longer the broker is sure to keep the run's exclusive leases, such as a state lock, if it hears
   * nothing more. Work that depends on one must have stopped by then. In `onLost` and `onEnded`, it is the time that
   * is left for stopping.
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
    this.#over.signal.throwIfAborted();
    const call = {
      method: 'POST',
      path: '/v1/runs/self/leases',
      body: { role, params },
      idempotencyKey: randomUUID(),
      joined: this.joined,
    } as const;
    const stopRetries = AbortSignal.any([this.#over.signal, ...(signal ? [signal] : [])]);
    // Ending a run of our own revokes whatever is in flight. Otherwise the reply is needed to close the lease.
    const attempt = (): Promise<OpenedLease> =>
      this.#send({ ...call, signal: this.joined ? undefined : this.#over.signal });
    signal?.throwIfAborted();
    const opening = retrying(this.#parts.settings.retryTimeoutMs, stopRetries, attempt).then(
      async (lease) => {
        this.#holdings.add(lease);
        if (signal?.aborted && !this.#over.signal.aborted) await this.close(lease.id);
        return lease;
      },
    );
    const settled: Promise<unknown> = opening
      .catch(() => undefined)
      .finally(() => this.#opens.delete(settled));
    this.#opens.add(settled);
    return unlessAborted(opening, signal);
  }

  /**
   * Gets a lease's present expiry. The broker renews by itself, so no lease depends on this call.
   *
   * @example
   * const { expires_at } = await run.renew(lease.id);
   */
  async renew(leaseId: string, options: CallOptions = {}): Promise<Lease> {
    try {
      return await this.#call('POST', `/v1/leases/${encodeURIComponent(leaseId)}/renew`, options);
    } catch (error) {
      if (hasCode(error, 'lease_closed') && !this.#closing.has(leaseId))
        this.#holdings.lose(leaseId, error.reason ?? 'closed');
      throw error;
    }
  }

  /**
   * Closes a lease. Its `state` is `revoked` once the provider has confirmed; if it is `revoking` or
   * `stuck`, the broker keeps trying.
   *
   * @example
   * const { state } = await run.close(lease.id);
   */
  async close(leaseId: string, options: CallOptions = {}): Promise<Lease> {
    this.#closing.add(leaseId);
    const lease = await this.#call<Lease>('DELETE', `/v1/leases/${encodeURIComponent(leaseId)}`, options);
    this.#holdings.settle(lease);
    return lease;
  }

  /**
   * A token for this run that opens only the given roles, to hand to a child process.
   *
   * @example
   * const env = { ...process.env, SUBLET_RUN_TOKEN: await run.narrowedToken(['orders-readonly']) };
   */
  async narrowedToken(roles: readonly string[], options: CallOptions = {}): Promise<string> {
    return (await this.#call<{ token: string }>('POST', '/v1/runs/self/tokens', options, { roles })).token;
  }

  /** The run and all of its leases as the broker has them, without secrets. */
  receipt(options: CallOptions = {}): Promise<Receipt> {
    return this.#call('GET', '/v1/runs/self', options);
  }

  /**
   * Ends the run, which revokes its leases. A joined run goes on: only the leases that this client
   * opened are closed, and the receipt lists only those. If this fails, heartbeats have stopped all the
   * same, so the broker ends the run once its heartbeat timeout has passed.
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
    this.#stop(
      new SubletError('run_ended', 'The run has been ended by this client.', { reason: 'completed' }),
    );
    this.#ending ??= this.#finish(options)
      .catch((error: unknown) => {
        this.#ending = undefined;
        throw error;
      })
      .finally(() => this.#parts.http.close());
    return this.#ending;
  }

  async #finish(options: CallOptions): Promise<Receipt> {
    await unlessAborted(Promise.all(this.#opens), options.signal);
    if (this.joined) {
      await Promise.all(this.#holdings.held().map((id) => this.close(id, options)));
      const receipt = await this.receipt(options);
      return { ...receipt, leases: receipt.leases.filter(({ id }) => this.#holdings.has(id)) };
    }
    const receipt = await this.#call<Receipt>('DELETE', '/v1/runs/self', options);
    if (receipt.end_reason !== 'completed') this.#loseAll(receipt.end_reason ?? 'unknown_to_broker');
    for (const lease of receipt.leases) this.#holdings.settle(lease);
    return receipt;
  }

  #send<Reply>(call: Omit<Call, 'token' | 'timeoutMs'>, timeoutMs = CALL_TIMEOUT_MS): Promise<Reply> {
    return this.#parts.http.send({ ...call, token: this.#parts.token, timeoutMs });
  }

  #call<Reply>(
    method: Call['method'],
    path: string,
    { signal }: CallOptions,
    body?: unknown,
  ): Promise<Reply> {
    return retrying(this.#parts.settings.retryTimeoutMs, signal, () =>
      this.#send({ method, path, signal, body }),
    );
  }

  #stop(why: SubletError): void {
    clearTimeout(this.#timer);
    this.#over.abort(why);
  }

  #wanted(): string[] {
    return this.#holdings.held().filter((id) => !this.#closing.has(id));
  }

  #loseAll(reason: string): void {
    for (const id of this.#wanted()) this.#holdings.lose(id, reason);
  }

  #beatAfter(delayMs: number): void {
    this.#timer = setTimeout(() => void this.#beat(), delayMs).unref();
  }

  async #beat(): Promise<void> {
    const { signal } = this.#over;
    const heldBefore = this.#holdings.held();
    const sentAt = performance.now();
    const call = { method: 'POST', path: '/v1/runs/self/heartbeat', signal } as const;
    const reply = await this.#send<Heartbeat>(call, Math.max(this.#intervalMs / 2, 1_000)).catch(
      (error: SubletError) => error,
    );
    if (signal.aborted) return;
    if (reply instanceof SubletError) return this.#heartbeatFailed(reply);

    try {
      if (this.#inOutage) this.#parts.listeners.onOutage?.(null);
      this.#holdings.review(
        reply,
        heldBefore.filter((id) => !this.#closing.has(id)),
      );
    } finally {
      // What a listener throws is an unhandled rejection. A process that outlives it must keep its run.
      this.#inOutage = false;
      // Only now: this heartbeat confirms nothing for a lease that it reports lost.
      this.#confirmedAt = sentAt;
      const untilLossMs = this.#holdings.nextLossAt(Date.now()) - Date.now() + HEARTBEAT_RETRY_MS;
      if (!signal.aborted) this.#beatAfter(Math.min(this.#intervalMs, untilLossMs));
    }
  }

  #heartbeatFailed(error: SubletError): void {
    if (error.code === 'run_ended' || error.code === 'invalid_token') {
      const reason = error.reason ?? 'unknown_to_broker';
      this.#stop(error);
      this.#loseAll(reason);
      this.#parts.listeners.onEnded?.(reason);
      return;
    }
    this.#beatAfter(Math.max(HEARTBEAT_RETRY_MS, this.#intervalMs / 10) * (0.5 + Math.random() / 2));
    if (!this.#inOutage) this.#parts.listeners.onOutage?.(error);
    this.#inOutage = true;
  }
}
