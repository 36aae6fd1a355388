import { type Static, Type } from 'typebox';
import {
  Claims,
  HolderQuery,
  MapOf,
  Name,
  NextCursor,
  Nullable,
  OneOf,
  PageQuery,
  Strict,
  Time,
} from './fields.ts';
import { Lease } from './leases.ts';

export const RunState = OneOf(['active', 'ending', 'ended']);

export const BeginRequest = Strict({
  heartbeat_timeout_seconds: Type.Optional(
    Type.Number({ minimum: 2, description: 'The run ends after this long without a heartbeat.' }),
  ),
  roles: Type.Optional(
    Type.Array(Name, { maxItems: 100, description: 'The only roles that the run may open.' }),
  ),
  labels: Type.Optional(
    MapOf(Type.String({ maxLength: 256 }), {
      propertyNames: { type: 'string', pattern: '^[A-Za-z0-9][A-Za-z0-9_./-]{0,63}$' },
      maxProperties: 32,
      description: 'Notes for operators. They prove nothing.',
    }),
  ),
});
export type BeginRequest = Static<typeof BeginRequest>;

const runFields = {
  id: Type.String(),
  state: RunState,
  end_reason: Nullable(
    Type.String({ description: 'completed, heartbeat_timeout, deadline, webhook or operator.' }),
  ),
  identity: Type.String(),
  name: Nullable(Type.String({ description: "The job's name, from its token." })),
  url: Nullable(Type.String({ description: "The job's page at its CI system." })),
  roles: Nullable(Type.Array(Type.String(), { description: 'Null if the run is not limited to a list.' })),
  labels: MapOf(Type.String()),
  heartbeat_timeout_seconds: Type.Number(),
  deadline: Time('When the run ends at the latest.'),
  created_at: Time('When it began.'),
  ending_at: Nullable(Time('When it stopped being active.')),
  ended_at: Nullable(Time('When its last lease became final.')),
};

export const Run = Type.Object(runFields);
export type Run = Static<typeof Run>;

export const BegunRun = Type.Object(
  { ...runFields, token: Type.String() },
  { description: 'A new run, with its token.' },
);
export type BegunRun = Static<typeof BegunRun>;

export const Receipt = Type.Object(
  {
    ...runFields,
    claims: Claims,
    last_heartbeat_at: Time('When the client was last heard from.'),
    leases: Type.Array(Lease),
  },
  { description: 'A run and all of its leases, without secrets.' },
);
export type Receipt = Static<typeof Receipt>;

export const NarrowRequest = Strict({ roles: Type.Array(Name, { maxItems: 100 }) });

export const NarrowedToken = Type.Object(
  { token: Type.String() },
  { description: 'A token for the same run, with fewer roles.' },
);

export const Heartbeat = Type.Object(
  {
    id: Type.String(),
    state: RunState,
    heartbeat_timeout_seconds: Type.Number(),
    deadline: runFields.deadline,
    active_leases: Type.Array(Type.String()),
    lost_leases: Type.Array(Type.Object({ id: Type.String(), role: Type.String(), reason: Type.String() })),
    expiring_leases: Type.Array(
      Type.Object({ id: Type.String(), role: Type.String(), max_expires_at: Time('When it will be lost.') }),
      { description: "Active leases whose renewal has met the provider's maximum." },
    ),
  },
  { description: 'The run lives for another heartbeat timeout.' },
);
export type Heartbeat = Static<typeof Heartbeat>;

export const RunQuery = Strict({
  state: Type.Optional(RunState),
  role: Type.Optional(Name),
  ...HolderQuery,
  ...PageQuery,
});

export const RunPage = Type.Object(
  { items: Type.Array(Run), next_cursor: NextCursor },
  { description: 'Newest first.' },
);
