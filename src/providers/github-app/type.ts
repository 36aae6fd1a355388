import { checkNoParams } from '../params.ts';
import type { ProviderType } from '../provider-type.ts';
import { checkUrl, type ConfigIssue } from '../settings.ts';
import { type GithubRole, GithubSettings, GithubWith } from './settings.ts';

function checkNarrowing({ with: { repositories, repository_ids, permissions } }: GithubRole): ConfigIssue[] {
  const remedy = 'or GitHub would grant all that the installation has';
  if (permissions && Object.keys(permissions).length === 0)
    return [{ path: ['with', 'permissions'], message: `must not be empty, ${remedy}` }];
  if (repositories ?? repository_ids ?? permissions) return [];
  return [{ path: ['with'], message: `needs repositories, repository_ids or permissions, ${remedy}` }];
}

export const githubAppProviderType: ProviderType<typeof GithubSettings, typeof GithubWith> = {
  settings: GithubSettings,
  roleSettings: GithubWith,
  checkSettings: ({ base_url }) => checkUrl(['base_url'], base_url),
  checkRole: (role) => [...checkNarrowing(role), ...checkNoParams(role.params)],
  create: async (settings, context) =>
    (await import('./github-provider.ts')).createGithubProvider(settings, context),
};
