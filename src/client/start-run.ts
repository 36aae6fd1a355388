import type { BegunRun, Heartbeat } from '../api/runs.ts';
import { SubletError } from './errors.ts';
import { type Call, Http } from './http.ts';
import { checkedToken, identityTokenFor } from './identity-token.ts';
import { retrying } from './retry.ts';
import { CALL_TIMEOUT_MS, type CallOptions, Run, type RunListeners } from './run.ts';
import { type ConnectOptions, parseAddress, resolveSettings, type Settings } from './settings.ts';

export interface JoinOptions extends ConnectOptions, RunListeners, CallOptions {}

export interface BeginOptions extends JoinOptions {
  /** An identity's token. Default: from `SUBLET_TOKEN`, `SUBLET_TOKEN_FILE`, `SUBLET_TOKEN_COMMAND` or the CI system. */
  token?: string | undefined;
  /** The only roles that the run may open. Default: every role that allows the caller. */
  roles?: readonly string[] | undefined;
  /** Notes for operators. */
  labels?: Readonly<Record<string, string>> | undefined;
  /** How long the run outlives this process if that dies. Default: the broker's. */
  heartbeatTimeoutSeconds?: number | undefined;
}

async function connect(
  options: JoinOptions,
  firstCall: (settings: Settings) => Promise<Pick<Call, 'path' | 'token' | 'body'>>,
): Promise<Run> {
  const { signal } = options;
  const settings = resolveSettings(options);
  const call = {
    ...(await firstCall(settings)),
    method: 'POST',
    timeoutMs: CALL_TIMEOUT_MS,
    signal,
  } as const;
  const http = new Http(settings);
  try {
    // A repeated begin may leave a run that nobody holds. It has no leases, and times out.
    let sentAt = 0;
    const run = await retrying(settings.firstContactMs, signal, () => {
      sentAt = performance.now();
      return http.send<BegunRun | Heartbeat>(call);
    });
    if (typeof run.id !== 'string' || typeof run.heartbeat_timeout_seconds !== 'number') {
      throw new SubletError(
        'unexpected_reply',
        `${settings.address} is not a Sublet broker. Check the address.`,
      );
    }
    const token = 'token' in run ? run.token : call.token;
    return new Run({ http, settings, listeners: options, run, sentAt, token, joined: !('token' in run) });
  } catch (error) {
    http.close();
    throw error;
  }
}

/**
 * Begins a new run, even inside another.
 *
 * @example
 * const run = await beginRun({ roles: ['orders-db'], heartbeatTimeoutSeconds: 10 });
 */
export function beginRun(options: BeginOptions = {}): Promise<Run> {
  const { roles, labels, heartbeatTimeoutSeconds } = options;
  return connect(options, async (settings) => ({
    path: '/v1/runs',
    token: await identityTokenFor(options, settings),
    body: { roles, labels, heartbeat_timeout_seconds: heartbeatTimeoutSeconds },
  }));
}

/**
 * Joins a run that another process began.
 *
 * @example
 * const run = await joinRun(tokenFromParent);
 */
export function joinRun(runToken: string, options: JoinOptions = {}): Promise<Run> {
  return connect(options, async () => ({
    path: '/v1/runs/self/heartbeat',
    token: checkedToken(runToken, 'SUBLET_RUN_TOKEN'),
  }));
}

/**
 * Joins the run in `SUBLET_RUN_TOKEN` if that is set and neither a `token` nor another broker's `address` is
 * given; otherwise begins one.
 * A joined run keeps its own roles, labels and heartbeat timeout.
 *
 * @example
 * const run = await startRun({ onLost: ({ role, reason }) => console.error(`${role} is lost: ${reason}`) });
 */
export function startRun(options: BeginOptions = {}): Promise<Run> {
  const { SUBLET_RUN_TOKEN: runToken, SUBLET_ADDR: runAddress } = options.env ?? process.env;
  // A run's token must not go to another broker than its own.
  const isElsewhere =
    options.address && runAddress && parseAddress(options.address) !== parseAddress(runAddress);
  return runToken && options.token === undefined && !isElsewhere
    ? joinRun(runToken, options)
    : beginRun(options);
}
