import { fieldOf } from '../http.ts';
import type { Finding } from '../provider-type.ts';
import { ANY_CLAIM } from '../settings.ts';
import type { KubernetesApi } from './api.ts';
import type { KubernetesRole } from './settings.ts';

async function checkRole(api: KubernetesApi, role: KubernetesRole): Promise<Finding[]> {
  const { namespace, service_account: account } = role.with;
  if (namespace.includes(ANY_CLAIM))
    return [
      {
        level: 'warning',
        message: `The role "${role.name}" takes its namespace from a claim, so it is not checked.`,
      },
    ];
  const needs = [
    { verb: 'create', resource: 'secrets' },
    { verb: 'delete', resource: 'secrets' },
    ...(account.includes(ANY_CLAIM)
      ? []
      : [{ verb: 'create', resource: 'serviceaccounts', subresource: 'token', name: account }]),
  ];
  const lacking: string[] = [];
  for (const need of needs) {
    const spec = { resourceAttributes: { namespace, ...need } };
    const review = await api.call('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { spec });
    if (fieldOf(review, 'status', 'allowed') !== true) lacking.push(Object.values(need).join(' '));
  }
  const message = `The role "${role.name}" needs more RBAC in the namespace ${namespace}: ${lacking.join(', ')}.`;
  return lacking.length > 0 ? [{ level: 'error', message }] : [];
}

export async function checkAccess(api: KubernetesApi, roles: readonly KubernetesRole[]): Promise<Finding[]> {
  await api.call('GET', '/api');
  const findings: Finding[] = [{ level: 'ok', message: `${api.address} accepts the broker's token.` }];
  for (const role of roles) findings.push(...(await checkRole(api, role)));
  return findings;
}
