import { type Static, Type } from 'typebox';
import { MapOf, Name, Nullable, OneOf, PageQuery, Reason, Strict, Time } from './fields.ts';

const ClaimPatterns = MapOf(Type.String({ minLength: 1, maxLength: 1_024 }), {
  propertyNames: { type: 'string', minLength: 1, maxLength: 256 },
  maxProperties: 32,
  description: "Values or globs that the caller's claims must all match.",
});

export const EndRunsRequest = Strict({
  identity: Type.Optional(Name),
  claims: Type.Optional(ClaimPatterns),
  labels: Type.Optional(MapOf(Type.String({ maxLength: 256 }), { maxProperties: 32 })),
  role: Type.Optional(Name),
  all: Type.Optional(Type.Boolean({ description: 'Needed where there is no filter.' })),
  dry_run: Type.Optional(Type.Boolean({ description: 'Lists the runs, and ends none.' })),
  reason: Type.Optional(Reason),
  cursor: PageQuery.cursor,
});
export type EndRunsRequest = Static<typeof EndRunsRequest>;

export const BlockRequest = Strict({
  identity: Name,
  claims: Type.Optional(ClaimPatterns),
  for_seconds: Type.Optional(
    Type.Number({ minimum: 1, maximum: 365 * 86_400, description: 'Default: until it is lifted.' }),
  ),
  reason: Reason,
});
export type BlockRequest = Static<typeof BlockRequest>;

const blockFields = {
  id: Type.String(),
  state: OneOf(['ending', 'standing']),
  identity: Type.String(),
  claims: MapOf(Type.String()),
  blocked_by: Type.String(),
  reason: Type.String(),
  created_at: Time('When it was made.'),
  until: Nullable(Time('When it runs out. Null if it stands until it is lifted.')),
};

export const Block = Type.Object(blockFields, {
  description: "It is `ending` until its callers' runs are ended.",
});
export type Block = Static<typeof Block>;

export const NewBlock = Type.Object(
  { ...blockFields, ended_runs: Type.Integer() },
  { description: 'A block, with the number of runs that it has ended so far.' },
);
export type NewBlock = Static<typeof NewBlock>;

export const BlockList = Type.Object({ items: Type.Array(Block) }, { description: 'Newest first.' });

export const Summary = Type.Object(
  {
    now: Time("By the store's clock."),
    runs: MapOf(Type.Integer(), { description: 'By state.' }),
    leases: MapOf(Type.Integer(), { description: 'By state.' }),
  },
  { description: 'Totals over all replicas.' },
);
export type Summary = Static<typeof Summary>;
