import { Type } from 'typebox';
import type { Actor } from '../../leases/reach.ts';

export const RunParams = Type.Object({
  id: Type.String({ description: "A run's id, or `self` for the token's own run." }),
});
export const LeaseParams = Type.Object({ id: Type.String({ description: "A lease's id." }) });

export function withReason(actor: Actor, reason: string | undefined): Actor {
  return 'operator' in actor ? { ...actor, reason } : actor;
}
