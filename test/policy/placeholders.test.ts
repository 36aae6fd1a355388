import { expect, it } from 'vitest';
import { settingsForCaller } from '../../src/config/role-settings.ts';
import { resolved } from '../support/daemon.ts';
import { ROLE_ARN } from '../support/moto.ts';
import { baseConfig, LAPTOP } from '../support/sublet.ts';

it("a claim cannot become a wildcard in an STS role's policy", () => {
  const policy = { Statement: [{ Resource: '{{ claims.resource }}' }] };
  const roles = { role: { provider: 'it', with: { role_arn: ROLE_ARN, policy }, allow: LAPTOP } };
  const [role] = resolved(
    baseConfig({ providers: { it: { type: 'aws-sts', region: 'us-east-1' } }, roles }),
  ).roles;
  const isAllowed = (resource: string) => settingsForCaller(role, LAPTOP[0], { resource }).ok;
  expect(['arn:aws:s3:::acme/web', '*', 'a?', '${aws:userid}'].map(isAllowed)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});
