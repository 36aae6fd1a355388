import type { BaseRecord } from './record.ts';

export const RUN_STATES = [
  /** It may open leases, and its leases are renewed. */
  'active',
  /** It opens nothing more, and some lease is not final yet. */
  'ending',
  /** Every lease is final. It is kept as a receipt until its retention has passed. */
  'ended',
] as const;
export type RunState = (typeof RUN_STATES)[number];

export const END_REASONS = ['completed', 'heartbeat_timeout', 'deadline', 'webhook', 'operator'] as const;
export type EndReason = (typeof END_REASONS)[number];

export type Claims = Readonly<Record<string, unknown>>;

/** Who an identity says that the caller is. */
export interface Caller {
  readonly identity: string;
  readonly claims: Readonly<Record<string, unknown>>;
  /** Callers with the same account share their quotas. Under a preset it stands for the repository. */
  readonly account: string;
  readonly job: CiJob | null;
}

/** As much of a caller as names it to people. */
export interface CallerName {
  readonly identity: string;
  readonly name: string | null;
}

export function callerNameOf({ identity, job }: Caller): CallerName {
  return { identity, name: job?.name ?? null };
}

/** Callers of one identity, by conditions of the form that `allow` takes. */
export interface CallerPattern {
  readonly identity: string;
  readonly claims?: Readonly<Record<string, unknown>> | undefined;
}

/** The CI job or workload that a token was issued to. */
export interface CiJob {
  readonly name: string;
  readonly url: string | null;
  /** The job has finished once any of these is reported so. Each is 32 hex digits. */
  readonly keys: readonly string[];
}

/** The extra heartbeat timeouts that outages have earned a run since its heartbeat at `seenAt`. */
export interface Grace {
  readonly seenAt: number;
  readonly count: number;
}

export interface Run extends BaseRecord {
  readonly kind: 'run';
  readonly state: RunState;
  readonly endReason: EndReason | null;
  readonly tokenHash: string;
  readonly caller: Caller;
  /** The only roles that it may open. Null for every role that allows the caller. */
  readonly roles: readonly string[] | null;
  readonly labels: Readonly<Record<string, string>>;
  readonly heartbeatTimeoutMs: number;
  readonly deadline: number;
  readonly grace: Grace | null;
  readonly endingAt: number | null;
  readonly endedAt: number | null;
}

/** Bounds what a crash loop can add to the life of a run whose client is gone. */
export const MAX_GRACES = 3;

/** The deadline counts from the moment that it passes, not from when its wake-up is handled. */
export function isLive(run: Run, now: number): boolean {
  return run.state === 'active' && now < run.deadline;
}

/** Why a run that is not live is over. */
export function endReasonOf(run: Run): EndReason {
  return run.endReason ?? 'deadline';
}

/**
 * A run that has been silent for its whole timeout gets another if the broker was away meanwhile.
 * Returns the run with its next check, or null if the silence is the client's own.
 */
export function excuseSilence(run: Run, seenAt: number, outageEndedAt: number, now: number): Run | null {
  const excusedUntil = outageEndedAt + run.heartbeatTimeoutMs;
  const count = run.grace?.seenAt === seenAt ? run.grace.count : 0;
  if (excusedUntil <= now || count >= MAX_GRACES) return null;
  return { ...run, grace: { seenAt, count: count + 1 }, dueAt: Math.min(excusedUntil, run.deadline) };
}
