import { Cluster } from 'ioredis';
import type { Connection } from './connection.ts';

/** What is unsafe about a Redis's own configuration, as messages for the operator. */
export interface Inspection {
  /** Reasons why the broker must not start on this Redis. */
  readonly refusals: string[];
  readonly warnings: string[];
}

/** Reads one field from the text that the INFO command returns. */
export function infoField(info: string, name: string): string | undefined {
  return new RegExp(`^${name}:(.*?)\\r?$`, 'm').exec(info)?.[1];
}

/** Checks eviction and persistence on every primary. Uses INFO, because managed services do not allow CONFIG. */
export async function inspectRedis(connection: Connection): Promise<Inspection> {
  const refusals = new Set<string>();
  const warnings = new Set<string>();
  const primaries = connection instanceof Cluster ? connection.nodes('master') : [connection];
  for (const primary of primaries) {
    const info = await primary.info().catch(() => '');
    const evictionPolicy = infoField(info, 'maxmemory_policy');
    if (evictionPolicy === undefined) {
      warnings.add(
        'Redis does not say whether it evicts keys. Make sure that maxmemory-policy is noeviction.',
      );
    } else if (evictionPolicy !== 'noeviction') {
      refusals.add(
        `Redis may evict keys (maxmemory-policy is ${evictionPolicy}), and an evicted lease is never revoked by Sublet. ` +
          'Set maxmemory-policy to noeviction.',
      );
    }
    if (infoField(info, 'aof_enabled') === '0') {
      warnings.add(
        'Redis has no append-only persistence, so a restart loses recent leases, whose credentials then work until ' +
          'their guards expire. Set appendonly to yes.',
      );
    }
  }
  return { refusals: [...refusals], warnings: [...warnings] };
}
