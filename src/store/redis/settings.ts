export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

export type Topology =
  | { readonly kind: 'single'; readonly node: Endpoint }
  | {
      readonly kind: 'sentinel';
      readonly name: string;
      readonly nodes: readonly Endpoint[];
      readonly username?: string | undefined;
      readonly password?: string | undefined;
    }
  | { readonly kind: 'cluster'; readonly nodes: readonly Endpoint[] };

export const REPLICA_ACKS = ['auto', 'always', 'never'] as const;
export type ReplicaAck = (typeof REPLICA_ACKS)[number];

export interface RedisSettings {
  readonly topology: Topology;
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  readonly database?: number | undefined;
  readonly tls?: { ca?: string; cert?: string; key?: string; servername?: string } | undefined;
  readonly prefix: string;
  /** When a replica must have a run or a lease before its caller does. Default `auto`: if there is one. */
  readonly replicaAck?: ReplicaAck | undefined;
}
