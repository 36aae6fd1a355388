// What the audit says. Every field is named, since the records in an event hold sealed values and hashes.
import type { Lease } from '../leases/model/lease.ts';
import type { Caller } from '../leases/model/run.ts';
import type { BrokerEvent, OperatorAction } from '../leases/ports/observer.ts';

export type AuditFields = Readonly<Record<string, unknown>>;
export type AuditEvent = readonly [name: string, ...fields: AuditFields[]];

function timeOrNull(at: number | null | undefined): string | null {
  return typeof at === 'number' ? new Date(at).toISOString() : null;
}

function callerFields({ identity, job }: Caller): AuditFields {
  return { identity, name: job?.name, url: job?.url ?? undefined };
}

function leaseFields({ holder, runId, id, role, provider, grant }: Lease): AuditFields {
  return {
    identity: holder?.identity,
    name: holder?.name ?? undefined,
    run_id: runId,
    lease_id: id,
    role,
    provider,
    provider_id: grant?.providerId,
    public_fields: grant?.publicFields,
  };
}

function targetFields(action: OperatorAction): AuditFields {
  if ('lease' in action) return leaseFields(action.lease);
  if ('run' in action) return { run_id: action.run.id, ...callerFields(action.run.caller) };
  const { id, callers, until } = action.block;
  return { block_id: id, identity: callers.identity, claims: callers.claims, until: timeOrNull(until) };
}

function leaseEvents(lease: Lease): AuditEvent[] {
  const { state, reason, lost, lastError, grant } = lease;
  const isLoss = lost && (state === 'revoking' || state === 'released');
  const isOutcome = state === 'revoked' || state === 'released' || state === 'stuck' || state === 'abandoned';
  if (!isLoss && !isOutcome) return [];
  const why = { reason, cause: lastError ?? undefined };
  const expires = state === 'released' ? { expires_at: timeOrNull(grant?.term?.expiresAt) } : {};
  const events: AuditEvent[] = [];
  if (isLoss) events.push(['loss', leaseFields(lease), why]);
  if (isOutcome) events.push(['revocation', leaseFields(lease), { state }, why, expires]);
  return events;
}

export function auditEventsOf(event: BrokerEvent): AuditEvent[] {
  if (event.type === 'lease') return leaseEvents(event.lease);
  if (event.type === 'delivery') {
    const { lease, run, rule, isRepeat } = event;
    const why = { reason: `allow[${rule}]`, url: run.caller.job?.url ?? undefined, labels: run.labels };
    return [[isRepeat ? 'redelivery' : 'grant', leaseFields(lease), why]];
  }
  if (event.type === 'operator') {
    const { by, reason } = event.request;
    const what = { action: event.action, operator: by.identity, operator_name: by.name ?? undefined, reason };
    return [['operator_action', what, targetFields(event)]];
  }
  // Anyone can send a request without a valid token, and must not be able to fill the audit.
  if (event.type !== 'denial' || !event.caller) return [];
  const { caller, runId, role, route, requestId, code, causes } = event;
  const what = { run_id: runId ?? undefined, role: role ?? undefined, route, request_id: requestId };
  return [['denial', callerFields(caller), what, { reason: code, cause: causes.join('; ') }]];
}
