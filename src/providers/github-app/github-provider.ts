import { type Handle, type Minted, ProviderError } from '../../leases/ports/provider.ts';
import { findingsOf } from '../failures.ts';
import { textOf } from '../http.ts';
import { acceptNoParams } from '../params.ts';
import { NO_RENEWAL, type ProviderContext, type RunningProvider } from '../provider-type.ts';
import { GITHUB_CALL_MS, GithubApi, GithubRefusal } from './api.ts';
import { checkInstallation, fetchInstallation, type Installation, nameWithin } from './installation.ts';
import type { GithubRole, GithubSettings } from './settings.ts';

/** GitHub can refuse a token this new because not all of its servers know it yet. */
const REPLICATION_MS = 5_000;

function idOf(given: string | number): number {
  if (Number.isSafeInteger(Number(given))) return Number(given);
  throw new ProviderError('refused', 'A repository id must be a number.');
}

export function createGithubProvider(
  settings: GithubSettings,
  context: ProviderContext,
): RunningProvider<GithubRole['with']> {
  const api = new GithubApi(settings, context);
  const installationId = String(settings.installation_id);
  /** Each probe brings it up to date. */
  let installation: Installation | undefined;

  async function namesOf(repositories: readonly string[]): Promise<string[]> {
    if (!repositories.some((name) => name.includes('/'))) return [...repositories];
    const known = (installation ??= await fetchInstallation(api, installationId));
    return repositories.map((repository) => nameWithin(known, repository));
  }

  async function mint(
    { repositories, repository_ids, permissions }: GithubRole['with'],
    leaseId: string,
  ): Promise<Minted> {
    const reply = await api.asApp('POST', `/app/installations/${installationId}/access_tokens`, {
      repositories: repositories && (await namesOf(repositories)),
      repository_ids: repository_ids?.map(idOf),
      permissions,
    });
    const token = textOf(reply, 'token');
    const expiresAt = Date.parse(textOf(reply, 'expires_at') ?? '');
    if (!token || Number.isNaN(expiresAt))
      throw new ProviderError('refused', "GitHub's reply holds no token.");
    const isTooWide = (repositories ?? repository_ids) && textOf(reply, 'repository_selection') === 'all';
    return {
      data: { token },
      // Only the token itself can revoke it, and that must work when its run's token is long gone.
      handle: {
        lease_id: leaseId,
        sealed_token: context.sealer.seal(token, { recordId: leaseId }),
        minted_at: String(context.clock.now()),
      },
      expiry: { at: expiresAt },
      renewable: false,
      revocable: true,
      guarded: false,
      rejection: isTooWide
        ? 'GitHub made the token for every repository, so it was not delivered.'
        : undefined,
    };
  }

  async function revoke({
    lease_id: recordId = '',
    sealed_token: sealed = '',
    minted_at,
  }: Handle): Promise<void> {
    const token = context.sealer.unseal(sealed, { recordId });
    if (token === undefined) {
      const remedy = 'Put that key back into sealing_keys, or abandon the lease once the token has expired.';
      throw new ProviderError('refused', `The token is sealed with a key that this replica lacks. ${remedy}`);
    }
    const isNew = context.clock.now() - Number(minted_at) < REPLICATION_MS;
    await api.asToken(token, 'DELETE', '/installation/token').catch((error: unknown) => {
      const isDead = error instanceof GithubRefusal && error.status === 401 && error.isFromGithub;
      if (!isDead || isNew) throw error;
    });
  }

  return {
    ...NO_RENEWAL,
    revoke,
    source: (role) => ({
      mount: 'tokens',
      mintTimeoutMs: 2 * GITHUB_CALL_MS,
      acceptParams: acceptNoParams,
      mint: ({ leaseId }) => mint(role.with, leaseId),
    }),
    check: (roles) => findingsOf('', checkInstallation(api, installationId, roles)),
    probe: async () => void (installation = await fetchInstallation(api, installationId)),
    stop: () => api.close(),
  };
}
