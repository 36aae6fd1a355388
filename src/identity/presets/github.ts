import { textAt } from '../../util/json.ts';
import { EXACT, EXACT_OWNER, hmac, isEqual, jobId, linkTo, type Preset, words } from './preset.ts';

const ISSUER = 'https://token.actions.githubusercontent.com';

/** github.com, a data residency host, or an Enterprise Server. */
function siteOf(issuer: string): string {
  const { origin } = new URL(issuer);
  return origin === ISSUER ? 'https://github.com' : origin.replace('//token.actions.', '//');
}

export const github: Preset = {
  defaultIssuer: ISSUER,
  sharedIssuers: [ISSUER],
  pins: {
    repository_owner_id: EXACT,
    repository_id: EXACT,
    enterprise_id: EXACT,
    repository_owner: EXACT,
    repository: EXACT_OWNER,
    enterprise: EXACT,
    sub: /^repo:[^*/]+\//,
  },

  describe(claims, issuer) {
    const [repositoryId, repository, run, attempt, checkRun] = [
      'repository_id',
      'repository',
      'run_id',
      'run_attempt',
      'check_run_id',
    ].map((name) => textAt(claims, name));
    return {
      account: repositoryId,
      name: words(
        repository,
        textAt(claims, 'workflow'),
        run && `run ${run}`,
        attempt && `attempt ${attempt}`,
      ),
      url:
        linkTo(siteOf(issuer), repository, 'actions/runs', run, 'job', checkRun) ??
        linkTo(siteOf(issuer), repository, 'actions/runs', run, 'attempts', attempt),
      // Enterprise Server may not name the job. Its runs then end with the whole attempt.
      ids: [...jobId(repositoryId, run, attempt), ...jobId(repositoryId, run, attempt, checkRun)],
    };
  },

  webhook: {
    isAuthentic: (delivery, secret) =>
      isEqual(
        delivery.header('x-hub-signature-256'),
        `sha256=${hmac('sha256', secret, delivery.body).toString('hex')}`,
      ),

    finished(event, delivery) {
      if (textAt(event, 'action') !== 'completed') return [];
      const repositoryId = textAt(event, 'repository', 'id');
      const kind = delivery.header('x-github-event');
      if (kind === 'workflow_run')
        return jobId(repositoryId, textAt(event, kind, 'id'), textAt(event, kind, 'run_attempt'));
      if (kind !== 'workflow_job') return [];
      // The token names the check run, which the job's own `id` is not known to equal.
      const checkRun = textAt(event, kind, 'check_run_url')?.split('/').at(-1);
      return jobId(repositoryId, textAt(event, kind, 'run_id'), textAt(event, kind, 'run_attempt'), checkRun);
    },
  },
};
