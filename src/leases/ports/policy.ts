import type { Caller, CallerPattern } from '../model/run.ts';
import type { Provider, CredentialSource } from './provider.ts';

export interface Admission {
  readonly source: CredentialSource;
  /** The position in `allow` of the rule that matched. */
  readonly rule: number;
}

export interface Role {
  readonly name: string;
  readonly description: string | null;
  readonly provider: string;
  /** Environment variable names, each with the field of the secret that fills it. */
  readonly env: Readonly<Record<string, string>>;
  /** Likewise, for variables that are to name a file that holds the field. */
  readonly files: Readonly<Record<string, string>>;
  readonly params: readonly string[];
  /** Fields of the secret that may be kept and shown. */
  readonly publicFields: readonly string[];
  /** Live at once, over all runs. */
  readonly maxLeases: number | null;
  /** The source depends on the caller, since a role's settings can use claims. */
  admit(caller: Caller): Admission | { readonly causes: readonly string[] };
  allowsIntrospection(caller: Caller): boolean;
}

export interface AdmittedRole extends Role, Admission {}

/** For each account. Null means no limit. */
export interface Quotas {
  readonly maxRuns: number | null;
  readonly maxLeases: number | null;
  readonly requestsPerMinute: number | null;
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

/** Read it anew for each use: a reload changes it. */
export interface Policy {
  readonly roles: ReadonlyMap<string, Role>;
  readonly providers: ReadonlyMap<string, Provider>;
  readonly limits: RunLimits;
  /** By identity. */
  readonly quotas: ReadonlyMap<string, Quotas>;
  matches(pattern: CallerPattern, caller: Caller): boolean;
}
