import { type Static, Type } from 'typebox';
import { Claims, Nullable, Time } from './fields.ts';

export const Role = Type.Object({
  name: Type.String(),
  description: Nullable(Type.String()),
  provider: Type.String(),
  env: Type.Array(Type.String(), { description: 'The variables that a lease sets.' }),
  files: Type.Array(Type.String(), { description: 'The variables that name a file with a secret.' }),
  params: Type.Array(Type.String(), { description: 'The params that the role declares.' }),
});
export type Role = Static<typeof Role>;

export const RoleList = Type.Object(
  { items: Type.Array(Role) },
  { description: 'What the caller may lease.' },
);

export const Denial = Type.Object(
  {
    identity: Type.String(),
    name: Nullable(Type.String({ description: "The job's name." })),
    claims: Claims,
    role: Nullable(Type.String({ description: 'Null if no role at all allowed the caller.' })),
    causes: Type.Array(Type.String(), { description: 'The conditions that failed.' }),
    denied_at: Time('When it was denied.'),
  },
  { description: 'Why a request was denied.' },
);
export type Denial = Static<typeof Denial>;

export const WebhookResult = Type.Object(
  { ended_runs: Type.Integer() },
  { description: 'The event is authentic and noted.' },
);
