import { ProviderError } from '../../leases/ports/provider.ts';
import { findingsOf } from '../failures.ts';
import { fieldOf, textOf } from '../http.ts';
import type { Finding } from '../provider-type.ts';
import { ANY_CLAIM } from '../settings.ts';
import type { GithubApi } from './api.ts';
import type { GithubRole } from './settings.ts';

const LEVELS = ['read', 'write', 'admin'];

export interface Installation {
  readonly owner: string;
  readonly permissions: unknown;
}

export async function fetchInstallation(api: GithubApi, id: string): Promise<Installation> {
  const reply = await api.asApp('GET', `/app/installations/${id}`);
  const owner = textOf(reply, 'account', 'login');
  if (owner === undefined)
    throw new ProviderError('refused', "The provider's base_url answered, but not as GitHub's API does.");
  if (textOf(reply, 'suspended_at'))
    throw new ProviderError('denied', `The App's installation on ${owner} is suspended.`);
  return { owner, permissions: fieldOf(reply, 'permissions') };
}

/** GitHub takes names alone. To drop another owner's name would give its `web` the installation's `web`. */
export function nameWithin({ owner }: Installation, repository: string): string {
  const [name = '', given = owner] = repository.split('/').toReversed();
  if (given.toLowerCase() === owner.toLowerCase()) return name;
  throw new ProviderError(
    'refused',
    `The repository ${repository} does not belong to ${owner}, where the App is installed.`,
  );
}

async function checkRole(api: GithubApi, installation: Installation, role: GithubRole): Promise<Finding[]> {
  const lacking = Object.entries(role.with.permissions ?? {}).filter(
    ([name, level]) =>
      LEVELS.indexOf(textOf(installation.permissions, name) ?? '') < Math.max(LEVELS.indexOf(level), 0),
  );
  if (lacking.length > 0)
    throw new ProviderError(
      'denied',
      `The installation lacks ${lacking.map((pair) => pair.join(': ')).join(', ')}.`,
    );
  for (const repository of role.with.repositories?.filter((name) => !name.includes(ANY_CLAIM)) ?? []) {
    const path = `/repos/${installation.owner}/${nameWithin(installation, repository)}/installation`;
    await api.asApp('GET', path).catch((error: ProviderError) => {
      throw new ProviderError(
        error.failure,
        `The App cannot reach the repository ${repository}. ${error.message}`,
      );
    });
  }
  return [];
}

export async function checkInstallation(
  api: GithubApi,
  id: string,
  roles: readonly GithubRole[],
): Promise<Finding[]> {
  const installation = await fetchInstallation(api, id);
  const findings: Finding[] = [{ level: 'ok', message: `The App is installed on ${installation.owner}.` }];
  for (const role of roles)
    findings.push(...(await findingsOf(`The role "${role.name}": `, checkRole(api, installation, role))));
  return findings;
}
