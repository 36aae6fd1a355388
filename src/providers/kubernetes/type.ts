import { checkNoParams } from '../params.ts';
import type { ProviderType } from '../provider-type.ts';
import { checkDuration, checkUrl } from '../settings.ts';
import { KubernetesSettings, KubernetesWith } from './settings.ts';

export const kubernetesProviderType: ProviderType<typeof KubernetesSettings, typeof KubernetesWith> = {
  settings: KubernetesSettings,
  roleSettings: KubernetesWith,
  segmentedFields: ['namespace', 'service_account'],
  checkSettings: ({ address, public_address, token }) => [
    ...checkUrl(['address'], address),
    ...checkUrl(['public_address'], public_address),
    // The pod's own token is not sent to another cluster unasked.
    ...(address && !token ? [{ path: ['address'], message: 'needs a token beside it' }] : []),
  ],
  checkRole: (role) => [
    ...checkDuration(['with', 'ttl'], role.with.ttl, '10m', '30d'),
    ...checkNoParams(role.params),
  ],
  create: async (settings, context) =>
    (await import('./kubernetes-provider.ts')).createKubernetesProvider(settings, context),
};
