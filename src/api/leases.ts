import { type Static, Type } from 'typebox';
import {
  HolderQuery,
  MapOf,
  Name,
  NextCursor,
  Nullable,
  OneOf,
  PageQuery,
  Reason,
  Strict,
  Time,
} from './fields.ts';

export const LeaseState = OneOf([
  'opening',
  'active',
  'revoking',
  'stuck',
  'revoked',
  'released',
  'failed',
  'abandoned',
]);

const leaseFields = {
  id: Type.String(),
  run_id: Type.String(),
  identity: Nullable(Type.String({ description: "Its run's." })),
  name: Nullable(Type.String({ description: "Its run's job's." })),
  role: Type.String(),
  provider: Type.String(),
  provider_id: Nullable(
    Type.String({ description: 'What the provider calls it, such as a Vault lease id.' }),
  ),
  public_fields: MapOf(Type.String(), { description: 'The fields that its role declares as not secret.' }),
  state: LeaseState,
  renewable: Type.Boolean(),
  revocable: Type.Boolean({ description: 'Closing the lease stops the credential from working.' }),
  guarded: Type.Boolean({
    description: 'The credential dies within one guard TTL if the broker is destroyed.',
  }),
  exclusive: Type.Boolean({
    description: 'It keeps others out, as a lock does. Stop work once it cannot be confirmed.',
  }),
  held_until: Nullable(
    Time('While it is revoking: it is not revoked before this, unless its holder closes it.'),
  ),
  expires_at: Nullable(Time('When the credential dies if nothing more is renewed. Null if never.')),
  max_expires_at: Nullable(
    Time("The latest that renewal can reach. Null until the provider's maximum shows."),
  ),
  renew_at: Nullable(Time('When to call Renew. Null unless the lease is active.')),
  lost: Type.Boolean({ description: 'The credential died under a live run.' }),
  reason: Nullable(Type.String({ description: 'Why the lease is no longer active, or never was.' })),
  last_error: Nullable(Type.String({ description: 'Why the last call to the provider failed.' })),
  abandoned_by: Nullable(Type.String({ description: 'The operator who gave up on revoking it.' })),
  abandon_reason: Nullable(Type.String()),
  created_at: Time('When it was asked for.'),
  opened_at: Nullable(Time('When it became active.')),
  renewed_at: Nullable(Time('When the provider last renewed it.')),
  closed_at: Nullable(Time('When it stopped being active.')),
  ended_at: Nullable(Time('When it reached a final state.')),
};

export const Lease = Type.Object(leaseFields, { description: 'A lease, without its secret.' });
export type Lease = Static<typeof Lease>;

export const OpenedLease = Type.Object(
  {
    ...leaseFields,
    data: Type.Unsafe<Record<string, unknown>>({
      type: 'object',
      additionalProperties: true,
      description: 'The secret.',
    }),
    env: MapOf(Type.String(), { description: "The secret as environment variables, by the role's mapping." }),
    files: MapOf(Type.String(), {
      description: 'The content of each file, by the variable that is to name it.',
    }),
  },
  { description: 'A lease with its secret.' },
);
export type OpenedLease = Static<typeof OpenedLease>;

const ParamValue = Type.Unsafe<string | number | boolean | readonly string[]>({
  type: ['string', 'number', 'boolean', 'array'],
  maxLength: 16_384,
  maxItems: 64,
  items: { type: 'string', maxLength: 256 },
});

export const OpenRequest = Strict({
  role: Name,
  params: Type.Optional(MapOf(ParamValue, { propertyNames: Name, maxProperties: 32 })),
});
export type OpenRequest = Static<typeof OpenRequest>;

export const OpenHeaders = Type.Object({
  'sublet-joined': Type.Optional(
    Type.String({
      description:
        '`true` if another process ends the run. That then does not release an exclusive lease at once.',
    }),
  ),
  'idempotency-key': Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 255,
      description: 'A repeat with the same key gets the same lease and secret.',
    }),
  ),
});

export const ReasonRequest = Strict({ reason: Reason });

export const LeaseQuery = Strict({
  state: Type.Optional(LeaseState),
  role: Type.Optional(Name),
  run_id: Type.Optional(Type.String({ pattern: '^run_[0-9a-f]{32}$' })),
  find: Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 1_024,
      description: 'A provider_id, or the value of a public field.',
    }),
  ),
  ...HolderQuery,
  ...PageQuery,
});

export const LeasePage = Type.Object(
  { items: Type.Array(Lease), next_cursor: NextCursor },
  { description: 'Newest first.' },
);
