import { checkNoParams } from '../params.ts';
import type { ProviderType } from '../provider-type.ts';
import { checkDuration, checkUrl, type ConfigIssue } from '../settings.ts';
import { policyJsonOf, type StsRole, StsSettings, StsWith } from './settings.ts';

const MAX_POLICY_LENGTH = 2_048;

function checkPolicy(role: StsRole): ConfigIssue[] {
  const path = ['with', 'policy'];
  try {
    const length = policyJsonOf(role)?.length ?? 0;
    return length > MAX_POLICY_LENGTH
      ? [{ path, message: `has ${length} characters, but STS takes ${MAX_POLICY_LENGTH} at most` }]
      : [];
  } catch {
    return [{ path, message: 'must be a mapping or valid JSON' }];
  }
}

export const awsStsProviderType: ProviderType<typeof StsSettings, typeof StsWith> = {
  settings: StsSettings,
  roleSettings: StsWith,
  segmentedFields: ['role_arn'],
  patternFields: ['policy'],
  checkSettings: ({ endpoint }) => checkUrl(['endpoint'], endpoint),
  checkRole: (role) => [
    ...checkDuration(['with', 'duration'], role.with.duration, '15m', '12h'),
    ...checkPolicy(role),
    ...checkNoParams(role.params),
  ],
  create: async (settings, context) =>
    (await import('./sts-provider.ts')).createStsProvider(settings, context),
};
