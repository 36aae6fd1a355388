import { type Handle, type Minted, type MintRequest, ProviderError } from '../../leases/ports/provider.ts';
import { afterUndoing, findingsOf } from '../failures.ts';
import { textOf } from '../http.ts';
import { acceptNoParams } from '../params.ts';
import { NO_RENEWAL, type ProviderContext, type RunningProvider } from '../provider-type.ts';
import { durationMs } from '../../util/duration.ts';
import { KUBERNETES_CALL_MS, KubernetesApi, KubernetesRefusal } from './api.ts';
import { checkAccess } from './check.ts';
import type { KubernetesRole, KubernetesSettings } from './settings.ts';

type With = KubernetesRole['with'];

const MIN_TOKEN_SECONDS = 600;
/** So that the token is revoked at the run's deadline, and does not run out just ahead of that. */
const DEADLINE_SLACK_MS = 60_000;

function handleOf({ namespace }: With, leaseId: string): { namespace: string; secret: string } {
  return { namespace, secret: `sublet-${leaseId.replace('_', '-')}` };
}

async function deleteSecret(api: KubernetesApi, { namespace, secret }: Handle): Promise<void> {
  try {
    const reply = await api.call('DELETE', `/api/v1/namespaces/${namespace}/secrets/${secret}`);
    if (!textOf(reply, 'metadata', 'deletionTimestamp')) return;
  } catch (error) {
    if (error instanceof KubernetesRefusal && error.isNotFound) return;
    throw error;
  }
  throw new ProviderError(
    'unavailable',
    `A finalizer keeps the Secret ${namespace}/${secret} from being deleted.`,
  );
}

/** As JSON, which kubectl reads too, and in which every value stays text. */
function kubeconfigOf(server: string, ca: string | undefined, namespace: string, token: string): string {
  const name = 'sublet';
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      { name, cluster: { server, 'certificate-authority-data': ca && Buffer.from(ca).toString('base64') } },
    ],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  });
}

export function createKubernetesProvider(
  settings: KubernetesSettings,
  context: ProviderContext,
): RunningProvider<With> {
  const api = new KubernetesApi(settings, context);

  async function requestToken(
    role: With,
    secret: unknown,
    deadline: number,
  ): Promise<{ token: string; at: number }> {
    const lifeMs = role.ttl ? durationMs(role.ttl) : deadline + DEADLINE_SLACK_MS - context.clock.now();
    const [name, uid] = [textOf(secret, 'metadata', 'name'), textOf(secret, 'metadata', 'uid')];
    const spec = {
      audiences: role.audiences,
      expirationSeconds: Math.max(Math.ceil(lifeMs / 1000), MIN_TOKEN_SECONDS),
      boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name, uid },
    };
    const reply = await api.call(
      'POST',
      `/api/v1/namespaces/${role.namespace}/serviceaccounts/${role.service_account}/token`,
      { spec },
    );
    const [token, at] = [
      textOf(reply, 'status', 'token'),
      Date.parse(textOf(reply, 'status', 'expirationTimestamp') ?? ''),
    ];
    if (!token || Number.isNaN(at)) throw new ProviderError('refused', "Kubernetes's reply holds no token.");
    return { token, at };
  }

  async function mint(role: With, { leaseId, run }: MintRequest): Promise<Minted> {
    const handle = handleOf(role, leaseId);
    const labels = { 'app.kubernetes.io/managed-by': 'sublet', 'sublet-run': run.id };
    const empty = { metadata: { name: handle.secret, labels }, immutable: true };
    const secret = await api.call('POST', `/api/v1/namespaces/${role.namespace}/secrets`, empty);
    const { token, at } = await requestToken(role, secret, run.deadline).catch(async (error: unknown) => {
      throw await afterUndoing(error, () => deleteSecret(api, handle));
    });
    return {
      data: {
        token,
        kubeconfig: kubeconfigOf(settings.public_address ?? api.address, api.ca, role.namespace, token),
      },
      handle,
      providerId: handle.secret,
      expiry: { at },
      renewable: false,
      revocable: true,
      guarded: false,
    };
  }

  return {
    ...NO_RENEWAL,
    revoke: (handle) => deleteSecret(api, handle),
    source: (role) => ({
      mount: 'tokens',
      mintTimeoutMs: 3 * KUBERNETES_CALL_MS,
      acceptParams: acceptNoParams,
      foreseeHandle: (leaseId) => handleOf(role.with, leaseId),
      mint: (request) => mint(role.with, request),
    }),
    check: (roles) => findingsOf('', checkAccess(api, roles)),
    probe: () => api.call('GET', '/api').then(() => undefined),
    stop: () => api.close(),
  };
}
