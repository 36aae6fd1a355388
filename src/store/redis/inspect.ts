import { Cluster } from 'ioredis';
import type { Connection } from './connection.ts';

export interface Inspection {
  /** Why the broker must not use this Redis. */
  readonly refusals: string[];
  readonly warnings: string[];
}

export function infoField(info: string, name: string): string | undefined {
  return new RegExp(`^${name}:(.*?)\\r?$`, 'm').exec(info)?.[1];
}

/** Reads INFO and not CONFIG, which managed services withhold. */
export async function inspectRedis(connection: Connection): Promise<Inspection> {
  const refusals = new Set<string>();
  const warnings = new Set<string>();
  for (const node of connection instanceof Cluster ? connection.nodes('master') : [connection]) {
    const info = await node.info().catch(() => '');
    const policy = infoField(info, 'maxmemory_policy');
    if (policy === undefined) {
      warnings.add(
        'Redis does not say whether it evicts keys. Make sure that maxmemory-policy is noeviction.',
      );
    } else if (policy !== 'noeviction') {
      refusals.add(
        `Redis may evict keys (maxmemory-policy is ${policy}), and an evicted lease is never revoked by Sublet. ` +
          'Set maxmemory-policy to noeviction.',
      );
    }
    if (infoField(info, 'aof_enabled') === '0') {
      warnings.add(
        'Redis has no append-only persistence, so a restart loses recent leases and leaves them to their guards. ' +
          'Set appendonly to yes.',
      );
    }
  }
  return { refusals: [...refusals], warnings: [...warnings] };
}
