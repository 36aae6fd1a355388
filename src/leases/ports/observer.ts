import type { Block } from '../model/block.ts';
import type { Guard } from '../model/guard.ts';
import type { Lease } from '../model/lease.ts';
import type { Caller, CallerName, Run } from '../model/run.ts';

export const OPERATIONS = ['open', 'renew', 'revoke'] as const;
export type Operation = (typeof OPERATIONS)[number];

/** `denied` is the broker's own no to an open: policy, params or a quota. */
export type OperationResult = 'success' | 'failure' | 'denied';

export const DENIAL_CODES = [
  'invalid_token',
  'unknown_signing_key',
  'invalid_signature',
  'forbidden',
  'job_finished',
  'caller_blocked',
  'role_not_allowed',
  'invalid_params',
  'quota_exceeded',
  'rate_limited',
] as const;
export type DenialCode = (typeof DENIAL_CODES)[number];

export interface Order {
  readonly by: CallerName;
  readonly reason: string | null;
}

/** What an operator did, and to what. */
export type OperatorAction =
  | { readonly action: 'end_run'; readonly run: Run }
  | { readonly action: 'revoke_lease' | 'retry_lease' | 'abandon_lease'; readonly lease: Lease }
  | { readonly action: 'block' | 'unblock'; readonly block: Block };

export type BrokerEvent =
  /** A secret is about to go to its caller, who asked `tookMs` ago. It goes again for a repeated open. */
  | {
      readonly type: 'delivery';
      readonly lease: Lease;
      readonly run: Run;
      readonly rule: number;
      readonly isRepeat: boolean;
      readonly tookMs: number;
    }
  /** A request was refused for who sent it, or for how much they hold. The caller is null if it is not known. */
  | {
      readonly type: 'denial';
      readonly code: DenialCode;
      readonly requestId: string;
      readonly route: string;
      readonly caller: Caller | null;
      readonly runId: string | null;
      readonly role: string | null;
      readonly causes: readonly string[];
    }
  | ({ readonly type: 'operator'; readonly request: Order } & OperatorAction)
  /** A run entered the state that it now has. */
  | { readonly type: 'run'; readonly run: Run }
  /** A lease entered the state that it now has. */
  | { readonly type: 'lease'; readonly lease: Lease }
  | {
      readonly type: 'operation';
      readonly operation: Operation;
      readonly result: OperationResult;
      readonly role: string;
      readonly runId: string;
      readonly leaseId?: string;
      readonly cause?: string;
    }
  | { readonly type: 'renewal_begun'; readonly kind: 'lease' | 'guard'; readonly lateMs: number }
  | { readonly type: 'guard_trouble'; readonly guard: Guard; readonly cause: string }
  /** The store stayed away after a mint, so the credential has no record. */
  | { readonly type: 'unrecorded'; readonly lease: Lease; readonly revoked: boolean }
  | { readonly type: 'unknown_format'; readonly id: string }
  /** Work outside any request failed in a way that the lifecycle does not expect. */
  | { readonly type: 'fault'; readonly error: unknown };

/** Events hold whole records, sealed values included: pick the fields to show. */
export type Observer = (event: BrokerEvent) => void;

export type LogFields = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** Fields are scalars, so that an error object or a reply cannot be logged whole by accident. */
export interface Log {
  debug(fields: LogFields, message: string): void;
  info(fields: LogFields, message: string): void;
  warn(fields: LogFields, message: string): void;
  error(fields: LogFields, message: string): void;
}
