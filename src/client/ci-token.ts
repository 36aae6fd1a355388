// The token that a CI system offers its job.
import { SubletError } from './errors.ts';
import { Http } from './http.ts';
import { retrying } from './retry.ts';
import { type Environment, invalidSettings } from './settings.ts';

const TIMEOUT_MS = 10_000;

/** The variables through which a job gets its own token from the CI system. */
export const CI_IDENTITY_VARIABLES = [
  'ACTIONS_ID_TOKEN_REQUEST_URL',
  'ACTIONS_ID_TOKEN_REQUEST_TOKEN',
  'TFC_WORKLOAD_IDENTITY_TOKEN',
  'TFC_WORKLOAD_IDENTITY_TOKEN_SUBLET',
] as const;

export interface FoundToken {
  readonly text: string;
  readonly source: string;
}

async function fromGitHub(
  requestUrl: string,
  token: string,
  audience: string,
  signal?: AbortSignal,
): Promise<string> {
  if (!URL.canParse(requestUrl)) throw invalidSettings('ACTIONS_ID_TOKEN_REQUEST_URL is not a URL.');
  const url = new URL(requestUrl);
  const path = `${url.pathname}${url.search}${url.search ? '&' : '?'}audience=${encodeURIComponent(audience)}`;
  const http = new Http({ address: url.origin, ca: undefined });
  try {
    const call = { method: 'GET', path, token, timeoutMs: TIMEOUT_MS, signal } as const;
    const { value } = await retrying(TIMEOUT_MS, signal, () => http.send<{ value?: unknown }>(call));
    return typeof value === 'string' ? value : '';
  } catch (error) {
    if (!(error instanceof SubletError)) throw error;
    throw invalidSettings(
      `GitHub gave the job no identity token (${error.status ?? error.code} from ${url.origin}).`,
    );
  } finally {
    http.close();
  }
}

async function fromBuildkite(env: Environment, audience: string, signal?: AbortSignal): Promise<string> {
  const { execFile } = await import('node:child_process');
  // The ids that a safe policy pins are left out unless they are asked for.
  const args = ['oidc', 'request-token', '--audience', audience, '--claim', 'organization_id,pipeline_id'];
  return new Promise((resolve, reject) => {
    execFile('buildkite-agent', args, { env, signal, timeout: 3 * TIMEOUT_MS }, (error, stdout) => {
      if (error)
        reject(
          invalidSettings(`"buildkite-agent oidc request-token" failed (${error.code ?? error.signal}).`),
        );
      else resolve(stdout);
    });
  });
}

/** Undefined outside a CI system that offers one. */
export async function findCiToken(
  env: Environment,
  audience: string,
  signal?: AbortSignal,
): Promise<FoundToken | undefined> {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: token } = env;
  if (url && token) return { text: await fromGitHub(url, token, audience, signal), source: 'GitHub' };
  const workload = env.TFC_WORKLOAD_IDENTITY_TOKEN_SUBLET || env.TFC_WORKLOAD_IDENTITY_TOKEN;
  if (workload) return { text: workload, source: 'HCP Terraform' };
  if (env.BUILDKITE) return { text: await fromBuildkite(env, audience, signal), source: 'Buildkite' };
  return undefined;
}

/** How to get a token in the CI system that this seems to be. */
export function ciRemedy(env: Environment): string {
  if (env.GITHUB_ACTIONS) return ' Or give the job the permission "id-token: write".';
  if (env.TFC_RUN_ID)
    return " Or set the workspace's variable TFC_WORKLOAD_IDENTITY_AUDIENCE_SUBLET to the broker's address.";
  return env.GITLAB_CI ? ' On GitLab, declare SUBLET_TOKEN under the job\'s "id_tokens".' : '';
}
