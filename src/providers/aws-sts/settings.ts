import { type Static, Type } from 'typebox';
import { AWS_FIELDS } from '../aws.ts';
import type { RoleSettings } from '../provider-type.ts';
import { Duration, MapOf, Mapping, Text } from '../settings.ts';

export const StsSettings = Mapping({ type: Type.Literal('aws-sts'), ...AWS_FIELDS });
export type StsSettings = Static<typeof StsSettings>;

export const StsWith = Mapping({
  role_arn: Text(
    '^arn:aws[a-z-]*:iam::[0-9]{12}:role/[\\w+=,.@/-]{1,576}$',
    'an ARN such as arn:aws:iam::123456789012:role/deploy',
  ),
  duration: Type.Optional(Duration('How long the keys work. Default 1h.')),
  policy: Type.Optional(
    Type.Union([Type.String(), Type.Record(Type.String(), Type.Unknown())], {
      description: "An inline policy that narrows the role's, as a mapping or as JSON text.",
    }),
  ),
  tags: Type.Optional(
    MapOf(
      Type.String({ minLength: 1, maxLength: 128 }),
      Type.String({ maxLength: 256 }),
      50,
      'Session tags.',
    ),
  ),
  external_id: Type.Optional(
    Text('^[\\w+=,.@:/-]{2,1224}$', 'from 2 to 1224 letters, digits and "_+=,.@:/-"'),
  ),
});
export type StsRole = RoleSettings<Static<typeof StsWith>>;

export const DEFAULT_DURATION = '1h';

/** Without the white space, which counts against STS's limit. Throws for text that is no JSON. */
export function policyTextOf({ with: { policy } }: StsRole): string | undefined {
  return policy === undefined
    ? undefined
    : JSON.stringify(typeof policy === 'string' ? JSON.parse(policy) : policy);
}
