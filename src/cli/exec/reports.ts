import type { Lease, Receipt, RunListeners } from '../../client/index.ts';
import { say } from '../output.ts';

export const REPORTING_LISTENERS: RunListeners = {
  onLost: ({ role, reason }) => say(`The lease of ${role} is lost (${reason}).`),
  onExpiring: ({ role, max_expires_at }) =>
    say(`The lease of ${role} cannot be renewed past ${max_expires_at}.`),
  onEnded: (reason) => say(`The run has ended (${reason}).`),
  onOutage: (error) =>
    say(error ? `Heartbeats are failing, and go on. ${error.message}` : 'Heartbeats work again.'),
};

function stillAlive({ state, role, expires_at, last_error }: Lease): string | undefined {
  if (state === 'released')
    return `${role} cannot be revoked, and ${expires_at ? `expires at ${expires_at}` : 'does not expire'}.`;
  if (state !== 'revoking' && state !== 'stuck') return undefined;
  return `${role} is not revoked yet, and the broker keeps trying. ${last_error ?? ''}`.trim();
}

/** Says which credentials may outlive the command. */
export function reportEnd({ leases }: Receipt): void {
  for (const line of leases.flatMap((lease) => stillAlive(lease) ?? [])) say(line);
}
