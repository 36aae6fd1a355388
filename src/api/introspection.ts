import { type Static, Type } from 'typebox';

/** RFC 7662 lets a client send further fields, so they are ignored. */
export const IntrospectRequest = Type.Object({
  token: Type.String({ minLength: 1 }),
  token_type_hint: Type.Optional(Type.String()),
});

export const Introspection = Type.Object(
  {
    active: Type.Boolean(),
    scope: Type.Optional(Type.String()),
    aud: Type.Optional(Type.Union([Type.String(), Type.Array(Type.String())])),
    sub: Type.Optional(Type.String({ description: 'The identity that began the run.' })),
    token_type: Type.Optional(Type.String()),
    iat: Type.Optional(Type.Integer()),
    exp: Type.Optional(Type.Integer()),
    jti: Type.Optional(Type.String({ description: "The lease's id." })),
    role: Type.Optional(Type.String()),
    run_id: Type.Optional(Type.String()),
  },
  { description: 'As in RFC 7662. A token that is not active gets no other field.' },
);
export type Introspection = Static<typeof Introspection>;
