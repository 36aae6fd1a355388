import { type Handle, type Minted, ProviderError } from '../../leases/ports/provider.ts';
import { stringAt } from '../../util/json.ts';
import { findingsOrError } from '../failures.ts';
import { acceptNoParams } from '../params.ts';
import { NO_RENEWAL, type ProviderContext, type RunningProvider } from '../provider-type.ts';
import { GITHUB_TIMEOUT_MS, GithubApi, GithubApiError } from './api.ts';
import { checkInstallation, fetchInstallation, type Installation, stripOwner } from './installation.ts';
import type { GithubSettings, GithubWith } from './settings.ts';

/** For this long after a mint, a 401 may mean that the token has not reached all of GitHub's servers yet. */
const TOKEN_REPLICATION_MS = 5_000;

/** A mint may fetch the installation before it requests the token. */
const MAX_CALLS_PER_MINT = 2;

function parseRepositoryId(id: string | number): number {
  if (Number.isSafeInteger(Number(id))) return Number(id);
  throw new ProviderError('refused', 'A repository id must be a number.');
}

/** Leases installation tokens of a GitHub App, narrowed to a role's repositories and permissions. */
export function createGithubProvider(
  settings: GithubSettings,
  context: ProviderContext,
): RunningProvider<GithubWith> {
  const api = new GithubApi(settings, context);
  const installationId = String(settings.installation_id);
  /** Every probe refreshes this. */
  let cachedInstallation: Installation | undefined;

  async function stripOwners(repositories: readonly string[]): Promise<string[]> {
    if (!repositories.some((repository) => repository.includes('/'))) return [...repositories];
    const installation = (cachedInstallation ??= await fetchInstallation(api, installationId));
    return repositories.map((repository) => stripOwner(installation, repository));
  }

  async function mint(
    { repositories, repository_ids, permissions }: GithubWith,
    leaseId: string,
  ): Promise<Minted> {
    const reply = await api.callAsApp('POST', `/app/installations/${installationId}/access_tokens`, {
      repositories: repositories && (await stripOwners(repositories)),
      repository_ids: repository_ids?.map(parseRepositoryId),
      permissions,
    });
    const token = stringAt(reply, 'token');
    const expiresAt = Date.parse(stringAt(reply, 'expires_at') ?? '');
    if (!token || Number.isNaN(expiresAt))
      throw new ProviderError('refused', "GitHub's reply holds no token.");
    const isTooWide = (repositories ?? repository_ids) && stringAt(reply, 'repository_selection') === 'all';
    return {
      data: { token },
      // GitHub revokes a token only in a call made with that token, so the handle holds a sealed copy.
      // The copy is not bound to the run token, which the broker does not have when a run times out.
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

  async function revoke({ lease_id = '', sealed_token = '', minted_at }: Handle): Promise<void> {
    const token = context.sealer.unseal(sealed_token, { recordId: lease_id });
    if (token === undefined) {
      const remedy = 'Put that key back into sealing_keys, or abandon the lease once the token has expired.';
      throw new ProviderError('refused', `The token is sealed with a key that this replica lacks. ${remedy}`);
    }
    const mayStillBeReplicating = context.clock.now() - Number(minted_at) < TOKEN_REPLICATION_MS;
    await api.callWithToken(token, 'DELETE', '/installation/token').catch((error: unknown) => {
      // A token that GitHub does not know has already expired or been revoked, unless the token is very new.
      const isUnknownToken = error instanceof GithubApiError && error.status === 401 && error.isFromGithub;
      if (!isUnknownToken || mayStillBeReplicating) throw error;
    });
  }

  return {
    ...NO_RENEWAL,
    revoke,
    source: (role) => ({
      target: 'tokens',
      mintTimeoutMs: MAX_CALLS_PER_MINT * GITHUB_TIMEOUT_MS,
      acceptParams: acceptNoParams,
      mint: ({ leaseId }) => mint(role.with, leaseId),
    }),
    check: (roles) => findingsOrError(checkInstallation(api, installationId, roles)),
    async probe() {
      cachedInstallation = await fetchInstallation(api, installationId);
      return undefined;
    },
    stop: () => api.close(),
  };
}
