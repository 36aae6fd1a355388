import type { Caller } from '../model/run.ts';
import type { Provider, Source } from './provider.ts';

export interface Role {
  readonly name: string;
  readonly provider: string;
  readonly source: Source;
  /** Environment variable names, each with the field of the secret that fills it. */
  readonly env: Readonly<Record<string, string>>;
  /** Live at once, over all runs. */
  readonly maxLeases: number | null;
  allows(caller: Caller): boolean;
  allowsIntrospection(caller: Caller): boolean;
}

export interface RunLimits {
  readonly heartbeatTimeoutMs: number;
  readonly maxHeartbeatTimeoutMs: number;
  readonly maxDurationMs: number;
  /** Live at once. */
  readonly maxLeasesPerRun: number;
  readonly retentionMs: number;
  /** How long an open keeps its caller waiting. The mint goes on after that. */
  readonly openWaitMs: number;
}

export interface Policy {
  readonly roles: ReadonlyMap<string, Role>;
  readonly providers: ReadonlyMap<string, Provider>;
  readonly limits: RunLimits;
}
