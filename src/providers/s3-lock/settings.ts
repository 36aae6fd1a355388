import { type Static, Type } from 'typebox';
import { AWS_FIELDS } from '../aws.ts';
import type { RoleSettings } from '../provider-type.ts';
import { Mapping, Text, Url } from '../settings.ts';

export const LockSettings = Mapping({
  type: Type.Literal('s3-lock'),
  ...AWS_FIELDS,
  dynamodb_endpoint: Type.Optional(
    Url('https://dynamodb.example.com', 'A URL to call for DynamoDB. Default: the value of endpoint.'),
  ),
});
export type LockSettings = Static<typeof LockSettings>;

export const LockWith = Mapping({
  bucket: Text(
    '^[A-Za-z0-9][\\w.-]{1,254}$',
    "a bucket's name",
    'The S3 bucket that holds the Terraform state.',
  ),
  key: Text(
    '^(?!(.*/)?\\.{1,2}(/|$))[^/\\x00-\\x1f]+(/[^/\\x00-\\x1f]+)*$',
    'a key without an empty, "." or ".." segment',
    'The key of the Terraform state in the bucket.',
  ),
  use_lockfile: Type.Optional(
    Type.Boolean({ default: true, description: 'Whether to lock with the S3 object KEY.tflock.' }),
  ),
  dynamodb_table: Type.Optional(
    Text(
      '^[\\w.:/-]{3,1024}$',
      "a table's name or ARN",
      'A DynamoDB table to lock in, as in the S3 backend.',
    ),
  ),
  encrypt: Type.Optional(
    Type.Boolean({
      description:
        "Whether S3 encrypts the lock file, as in the S3 backend. Set this if the bucket's policy requires encryption.",
    }),
  ),
  kms_key_id: Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 2_048,
      description:
        "The KMS key that encrypts the lock file, as in the S3 backend. Set this if the bucket's policy requires the key.",
    }),
  ),
});
export type LockWith = Static<typeof LockWith>;
export type LockRole = RoleSettings<LockWith>;
