import type { Context } from '../context.ts';
import { BrokerError } from '../errors.ts';
import { FORMAT } from '../model/record.ts';
import type { Caller, Run } from '../model/run.ts';
import { MIN_HEARTBEAT_TIMEOUT_MS } from '../timing.ts';
import { newId, newToken } from '../tokens.ts';
import { allowedRole, type RunAccess } from './access.ts';

export interface BeginRequest {
  readonly heartbeatTimeoutMs?: number | undefined;
  readonly roles?: readonly string[] | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

function checkRoles(context: Context, caller: Caller, names: readonly string[]): void {
  for (const name of names) allowedRole(context, caller, name);
  if (names.length > 0 || [...context.policy.roles.values()].some((role) => role.allows(caller))) return;
  throw new BrokerError(
    'role_not_allowed',
    `No role allows the identity "${caller.identity}". Add it to a role's allow list.`,
  );
}

export async function beginRun(context: Context, caller: Caller, request: BeginRequest): Promise<RunAccess> {
  const { limits } = context.policy;
  const heartbeatTimeoutMs = request.heartbeatTimeoutMs ?? limits.heartbeatTimeoutMs;
  if (heartbeatTimeoutMs < MIN_HEARTBEAT_TIMEOUT_MS || heartbeatTimeoutMs > limits.maxHeartbeatTimeoutMs) {
    throw new BrokerError(
      'invalid_request',
      `heartbeat_timeout_seconds must be from ${MIN_HEARTBEAT_TIMEOUT_MS / 1000} to ` +
        `${limits.maxHeartbeatTimeoutMs / 1000} on this broker.`,
    );
  }
  checkRoles(context, caller, request.roles ?? []);

  const now = context.clock.now();
  const id = newId('run', now, context.entropy);
  const token = newToken('run', id, context.entropy);
  const run: Run = {
    format: FORMAT,
    kind: 'run',
    id,
    version: 0,
    state: 'active',
    endReason: null,
    tokenHash: context.secrets.digest(token),
    caller,
    roles: request.roles ?? null,
    labels: request.labels ?? {},
    heartbeatTimeoutMs,
    deadline: now + limits.maxDurationMs,
    grace: null,
    createdAt: now,
    endingAt: null,
    endedAt: null,
    dueAt: now + Math.min(heartbeatTimeoutMs, limits.maxDurationMs),
  };
  const saved = await context.records.save(null, run, { sighting: { id, at: now } });
  if (saved === 'conflict') throw new RangeError('A new run id is taken');
  return { run: saved, token };
}
