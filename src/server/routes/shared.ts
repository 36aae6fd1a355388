import { Type } from 'typebox';
import type { PageQuery } from '../../leases/queries.ts';

export const RunParams = Type.Object({
  id: Type.String({ description: "A run's id, or `self` for the token's own run." }),
});
export const LeaseParams = Type.Object({ id: Type.String({ description: "A lease's id." }) });

const DEFAULT_PAGE_SIZE = 100;

export function pageOf({ cursor, limit }: { cursor?: string; limit?: string }): PageQuery {
  return { cursor, limit: Number(limit ?? DEFAULT_PAGE_SIZE) };
}
