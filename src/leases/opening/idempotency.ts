import type { Context } from '../replica/context.ts';
import { INDEX } from '../records/indexes.ts';
import { BrokerError } from '../ports/errors.ts';
import type { Idempotency, Lease } from '../model/lease.ts';
import type { Params } from '../ports/provider.ts';
import type { RunAccess } from '../runs/access.ts';
import { noteHeartbeat } from '../runs/heartbeat.ts';
import { leaseStatus } from '../records/status.ts';
import type { OpenedLease, Secret } from './secret.ts';

export function idempotencyOf(
  context: Context,
  access: RunAccess,
  key: string,
  role: string,
  params: Params,
): Idempotency {
  // Mixed with the run's token, so that a dump of the store does not let anyone guess at the params.
  const hash = (value: unknown): string =>
    context.sealer.digest(JSON.stringify([access.token, value])).slice(0, 32);
  const sortedParams = Object.entries(params).toSorted(([left], [right]) => (left < right ? -1 : 1));
  return { keyHash: hash(key), requestHash: hash([role, sortedParams]), sealedReply: null };
}

export function keepingReply(
  context: Context,
  access: RunAccess,
  lease: Lease,
  secret: Secret,
): Idempotency | null {
  if (!lease.idempotency) return null;
  const sealedReply = context.sealer.seal(JSON.stringify(secret), {
    recordId: lease.id,
    runToken: access.token,
  });
  return { ...lease.idempotency, sealedReply };
}

export function openInProgress(): BrokerError {
  return new BrokerError('open_in_progress', 'The lease is still being opened. Repeat the request shortly.');
}

export function leaseClosed(lease: Lease): BrokerError {
  const what = lease.lost ? 'was lost' : 'is closed';
  return new BrokerError(
    'lease_closed',
    `The lease ${what} (${lease.reason}). Open a new one.`,
    lease.reason ?? undefined,
  );
}

/** Answers an open whose key an earlier open holds. */
export async function replay(
  context: Context,
  access: RunAccess,
  request: Idempotency,
): Promise<OpenedLease> {
  await noteHeartbeat(context, access.run);
  const [id] = await context.store.members(INDEX.holderOfKey(access.run.id, request.keyHash));
  const lease = id === undefined ? undefined : await context.records.load('lease', id);
  // The first open has just failed and given the key back.
  if (!lease?.idempotency) throw openInProgress();
  if (lease.idempotency.requestHash !== request.requestHash) {
    throw new BrokerError(
      'idempotency_key_reused',
      'This Idempotency-Key was used with another role or other params. Give each open its own key.',
    );
  }
  if (lease.openedAt === null) throw openInProgress();
  const { sealedReply } = lease.idempotency;
  if (sealedReply === null) throw leaseClosed(lease);
  if (context.clock.now() < (lease.grant?.settlesAt ?? 0)) throw openInProgress();
  // The first open may still be waiting for this, and a repeat of a changed lease gets its answer next time.
  if (!(await context.store.awaitReplication(lease.id, 'active'))) throw openInProgress();
  const reply = context.sealer.unseal(sealedReply, { recordId: lease.id, runToken: access.token });
  if (reply !== undefined)
    return { ...(await leaseStatus(context, lease, access.run)), secret: JSON.parse(reply) as Secret };
  throw new BrokerError(
    'unknown_format',
    "The first reply is sealed with a key that this replica lacks. Put that key back into the broker's sealing_keys.",
  );
}
