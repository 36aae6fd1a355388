import { type Static, Type } from 'typebox';
import { AWS_FIELDS } from '../aws.ts';
import type { RoleSettings } from '../provider-type.ts';
import { Mapping, Text, Url } from '../settings.ts';

export const LockSettings = Mapping({
  type: Type.Literal('s3-lock'),
  ...AWS_FIELDS,
  dynamodb_endpoint: Type.Optional(Url('https://dynamodb.example.com', 'Default: endpoint.')),
});
export type LockSettings = Static<typeof LockSettings>;

export const LockWith = Mapping({
  bucket: Text('^[A-Za-z0-9][\\w.-]{1,254}$', "a bucket's name"),
  key: Text(
    '^(?!(.*/)?\\.{1,2}(/|$))[^/\\x00-\\x1f]+(/[^/\\x00-\\x1f]+)*$',
    'a key without an empty, "." or ".." segment',
    "The state's key.",
  ),
  use_lockfile: Type.Optional(Type.Boolean({ default: true })),
  dynamodb_table: Type.Optional(Text('^[\\w.:/-]{3,1024}$', "a table's name or ARN")),
  encrypt: Type.Optional(
    Type.Boolean({ description: "As in the backend, for a bucket's policy that demands it." }),
  ),
  kms_key_id: Type.Optional(Type.String({ minLength: 1, maxLength: 2_048, description: 'Likewise.' })),
});
export type LockRole = RoleSettings<Static<typeof LockWith>>;
