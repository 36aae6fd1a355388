import {
  type Static,
  type TObject,
  type TProperties,
  type TSchema,
  type TString,
  type TUnsafe,
  Type,
} from 'typebox';

/** A request's object. An unknown field is an error, so that a typo cannot pass silently. */
export function Strict<Properties extends TProperties>(properties: Properties): TObject<Properties> {
  return Type.Object(properties, { additionalProperties: false });
}

export function Nullable<Schema extends TSchema & { type: string }>(
  schema: Schema,
): TUnsafe<Static<Schema> | null> {
  return Type.Unsafe({ ...schema, type: [schema.type, 'null'] });
}

export function OneOf<const Value extends string>(values: readonly Value[]): TUnsafe<Value> {
  return Type.Unsafe({ type: 'string', enum: values });
}

export function MapOf<Value extends TSchema>(
  value: Value,
  options: Record<string, unknown> = {},
): TUnsafe<Record<string, Static<Value>>> {
  return Type.Unsafe({ type: 'object', additionalProperties: value, ...options });
}

export function Time(description: string): TString {
  return Type.String({ format: 'date-time', description });
}

export const Name = Type.String({ pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$' });

export const PageQuery = {
  cursor: Type.Optional(
    Type.String({ pattern: '^(run|lease)_[0-9a-f]{32}$', description: "The last page's next_cursor." }),
  ),
  limit: Type.Optional(
    Type.String({ pattern: '^([1-9][0-9]?|[1-4][0-9]{2}|500)$', description: 'From 1 to 500. Default 100.' }),
  ),
};

export const NextCursor = Nullable(
  Type.String({ description: 'Null after the last page. A page may be short before that.' }),
);

export const Claims = Type.Unsafe<Record<string, unknown>>({ type: 'object', additionalProperties: true });

export const FormatQuery = Strict({
  format: Type.Optional(
    Type.Unsafe<'json' | 'shell'>({
      type: 'string',
      enum: ['json', 'shell'],
      description: '`shell` answers with `export` lines.',
    }),
  ),
});

export const Reason = Type.String({ minLength: 1, maxLength: 500, description: 'Why, for the audit.' });

/** Not strict, as the routes that take it never were. */
export const ReasonQuery = Type.Object({ reason: Type.Optional(Reason) });

function Pairs(description: string): TUnsafe<string | string[]> {
  const pair = { pattern: '^[^=]{1,256}=', maxLength: 1_024 };
  return Type.Unsafe({
    type: ['string', 'array'],
    ...pair,
    items: { type: 'string', ...pair },
    maxItems: 32,
    description,
  });
}

export const HolderQuery = {
  identity: Type.Optional(Name),
  claim: Type.Optional(Pairs("NAME=VALUE, of the caller's token. The value may be a glob. May be repeated.")),
  label: Type.Optional(Pairs('NAME=VALUE, of the run. May be repeated.')),
};
