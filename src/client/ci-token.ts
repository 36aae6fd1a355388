// Fetches the OIDC token that a CI system issues to a job, as proof of the job's identity.
import { BrokerConnection } from './broker-connection.ts';
import { SubletError } from './errors.ts';
import { withRetries } from './retry.ts';
import { type Environment, invalidSettings } from './settings.ts';

const GITHUB_TIMEOUT_MS = 10_000;
const BUILDKITE_TIMEOUT_MS = 30_000;

/** The variables through which a CI job gets its identity token. */
export const CI_IDENTITY_VARIABLES = [
  'ACTIONS_ID_TOKEN_REQUEST_URL',
  'ACTIONS_ID_TOKEN_REQUEST_TOKEN',
  'TFC_WORKLOAD_IDENTITY_TOKEN',
  'TFC_WORKLOAD_IDENTITY_TOKEN_SUBLET',
] as const;

export interface CiToken {
  readonly text: string;
  /** The CI system's name, for error messages. */
  readonly source: string;
}

async function requestGitHubToken(
  requestUrl: string,
  requestToken: string,
  audience: string,
  signal?: AbortSignal,
): Promise<string> {
  if (!URL.canParse(requestUrl)) throw invalidSettings('ACTIONS_ID_TOKEN_REQUEST_URL is not a URL.');
  const url = new URL(requestUrl);
  const path = `${url.pathname}${url.search}${url.search ? '&' : '?'}audience=${encodeURIComponent(audience)}`;
  const request = { method: 'GET', path, token: requestToken, timeoutMs: GITHUB_TIMEOUT_MS, signal } as const;
  // Like a broker, GitHub takes a bearer token and answers in JSON. Only the error messages need replacing.
  const connection = new BrokerConnection({ address: url.origin, ca: undefined });
  try {
    const { value } = await withRetries(GITHUB_TIMEOUT_MS, signal, () =>
      connection.send<{ value?: unknown }>(request),
    );
    return typeof value === 'string' ? value : '';
  } catch (error) {
    if (!(error instanceof SubletError)) throw error;
    throw invalidSettings(
      `GitHub gave the job no identity token (${error.status ?? error.code} from ${url.origin}).`,
    );
  } finally {
    connection.close();
  }
}

async function requestBuildkiteToken(
  env: Environment,
  audience: string,
  signal?: AbortSignal,
): Promise<string> {
  const { execFile } = await import('node:child_process');
  // A safe policy pins the organization's and the pipeline's ids, which Buildkite includes only on request.
  const args = ['oidc', 'request-token', '--audience', audience, '--claim', 'organization_id,pipeline_id'];
  return new Promise((resolve, reject) => {
    execFile('buildkite-agent', args, { env, signal, timeout: BUILDKITE_TIMEOUT_MS }, (error, stdout) => {
      if (!error) return resolve(stdout);
      reject(invalidSettings(`"buildkite-agent oidc request-token" failed (${error.code ?? error.signal}).`));
    });
  });
}

/**
 * The CI job's identity token. Undefined unless the environment is that of a CI system that issues tokens.
 */
export async function fetchCiToken(
  env: Environment,
  audience: string,
  signal?: AbortSignal,
): Promise<CiToken | undefined> {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: requestUrl, ACTIONS_ID_TOKEN_REQUEST_TOKEN: requestToken } = env;
  if (requestUrl && requestToken)
    return { text: await requestGitHubToken(requestUrl, requestToken, audience, signal), source: 'GitHub' };
  const workloadToken = env.TFC_WORKLOAD_IDENTITY_TOKEN_SUBLET || env.TFC_WORKLOAD_IDENTITY_TOKEN;
  if (workloadToken) return { text: workloadToken, source: 'HCP Terraform' };
  if (env.BUILDKITE) return { text: await requestBuildkiteToken(env, audience, signal), source: 'Buildkite' };
  return undefined;
}

/** A sentence on how to get a token in the current CI system, with a leading space. Empty outside CI. */
export function ciTokenAdvice(env: Environment): string {
  if (env.GITHUB_ACTIONS) return ' Or give the job the permission "id-token: write".';
  if (env.TFC_RUN_ID)
    return " Or set the workspace's variable TFC_WORKLOAD_IDENTITY_AUDIENCE_SUBLET to the broker's address.";
  if (env.GITLAB_CI) return ' On GitLab, declare SUBLET_TOKEN under the job\'s "id_tokens".';
  return '';
}
