import { listAt, textAt } from '../../util/json.ts';
import {
  type Delivery,
  EXACT,
  EXACT_OWNER,
  hmac,
  isEqual,
  type JobId,
  jobId,
  linkTo,
  type Preset,
  words,
} from './preset.ts';

const ISSUER = 'https://gitlab.com';

/**
 * Not `canceling`: the job's `after_script` still runs. Nor `skipped`: such a job has had no token, and
 * comes back under the same id when an earlier one is retried.
 */
const FINAL_STATUSES = ['success', 'failed', 'canceled'];

const SIGNING_PREFIX = 'whsec_';

/** As in the Standard Webhooks specification. */
function isSigned(delivery: Delivery, secret: string): boolean {
  const key = Buffer.from(secret.slice(SIGNING_PREFIX.length), 'base64');
  const signed = `${delivery.header('webhook-id')}.${delivery.header('webhook-timestamp')}.`;
  const expected = `v1,${hmac('sha256', key, signed, delivery.body).toString('base64')}`;
  return (delivery.header('webhook-signature') ?? '')
    .split(' ')
    .some((signature) => isEqual(signature, expected));
}

function ifFinal(job: unknown, idField: string, statusField: string): JobId[] {
  return FINAL_STATUSES.includes(textAt(job, statusField) ?? '') ? jobId(textAt(job, idField)) : [];
}

export const gitlab: Preset = {
  defaultIssuer: ISSUER,
  sharedIssuers: [ISSUER],
  pins: {
    namespace_id: EXACT,
    project_id: EXACT,
    job_namespace_id: EXACT,
    job_project_id: EXACT,
    namespace_path: EXACT_OWNER,
    project_path: EXACT_OWNER,
    job_namespace_path: EXACT_OWNER,
    job_project_path: EXACT_OWNER,
    sub: /^project_path:[^*/]+\//,
  },

  describe(claims, issuer) {
    const job = textAt(claims, 'job_id');
    return {
      // For a merge request this is the fork, which therefore cannot use up the quota of its target.
      account: textAt(claims, 'project_id'),
      name: words(textAt(claims, 'project_path'), textAt(claims, 'ref'), job && `job ${job}`),
      url: linkTo(
        issuer,
        textAt(claims, 'job_project_path') ?? textAt(claims, 'project_path'),
        '-/jobs',
        job,
      ),
      // Unique in the instance. The project is left out: token and event name different ones for a fork.
      ids: jobId(job),
    };
  },

  webhook: {
    isAuthentic: (delivery, secret) =>
      secret.startsWith(SIGNING_PREFIX)
        ? isSigned(delivery, secret)
        : isEqual(delivery.header('x-gitlab-token'), secret),

    finished(event) {
      const kind = textAt(event, 'object_kind');
      if (kind === 'build') return ifFinal(event, 'build_id', 'build_status');
      // Never the pipeline itself, which a retry brings back to life.
      return kind === 'pipeline'
        ? listAt(event, 'builds').flatMap((job) => ifFinal(job, 'id', 'status'))
        : [];
    },
  },
};
