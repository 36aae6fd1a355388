import { type Static, Type } from 'typebox';
import { MapOf } from './fields.ts';

/** Every error code, with its status. A code never changes its meaning. */
export const PROBLEM_STATUS = {
  invalid_request: 400,
  invalid_params: 400,
  invalid_token: 401,
  unknown_signing_key: 401,
  invalid_signature: 401,
  forbidden: 403,
  job_finished: 403,
  caller_blocked: 403,
  role_not_allowed: 403,
  not_found: 404,
  request_timeout: 408,
  open_in_progress: 409,
  lease_not_stuck: 409,
  lock_held: 409,
  run_ended: 410,
  lease_closed: 410,
  body_too_large: 413,
  unsupported_media_type: 415,
  idempotency_key_reused: 422,
  quota_exceeded: 429,
  rate_limited: 429,
  headers_too_large: 431,
  internal_error: 500,
  provider_refused: 502,
  provider_unavailable: 503,
  issuer_unavailable: 503,
  store_unavailable: 503,
  unknown_format: 503,
  overloaded: 503,
  shutting_down: 503,
} as const;

export type ProblemCode = keyof typeof PROBLEM_STATUS;

export const Problem = Type.Object(
  {
    type: Type.String(),
    title: Type.String(),
    status: Type.Integer(),
    code: Type.Unsafe<ProblemCode>({ type: 'string', enum: Object.keys(PROBLEM_STATUS) }),
    detail: Type.String({ description: 'The cause and the remedy, for people.' }),
    reason: Type.Optional(Type.String({ description: 'With a 410: why the run or the lease is over.' })),
    holder: Type.Optional(
      MapOf(Type.String(), { description: "With lock_held: the holder's lock information." }),
    ),
    request_id: Type.Optional(Type.String({ description: "Finds the request in the broker's log." })),
  },
  { description: 'An RFC 9457 problem document.' },
);
export type Problem = Static<typeof Problem>;
