import { listAt, textAt } from '../../util/json.ts';
import { EXACT, hmac, matchesSecret, idIfComplete, urlIfComplete, type Preset, joinWords } from './preset.ts';

const ISSUER = 'https://agent.buildkite.com';

export const buildkite: Preset = {
  defaultIssuer: ISSUER,
  sharedIssuers: [ISSUER],
  // `sub` pins nothing, because a job can choose its value.
  pinningClaims: { organization_id: EXACT, pipeline_id: EXACT, organization_slug: EXACT },

  describeJob(claims) {
    const organization = textAt(claims, 'organization_slug');
    const pipeline = textAt(claims, 'pipeline_slug');
    const build = textAt(claims, 'build_number');
    const jobId = textAt(claims, 'job_id');
    const buildUrl = urlIfComplete('https://buildkite.com', organization, pipeline, 'builds', build);
    return {
      // Slugs and not ids, because a job could get a second account by leaving the ids out of its token.
      account: `${organization}/${pipeline}`,
      name: joinWords(organization, pipeline, build && `build ${build}`, textAt(claims, 'step_key')),
      url: buildUrl && jobId ? `${buildUrl}#${encodeURIComponent(jobId)}` : buildUrl,
      ids: idIfComplete(jobId),
    };
  },

  webhook: {
    isAuthentic(delivery, secret) {
      const header = delivery.header('x-buildkite-signature') ?? '';
      const [, timestamp, signature] = /^timestamp=(\d+), ?signature=(\w+)$/.exec(header) ?? [];
      // A Buildkite webhook either signs its events or sends the secret itself.
      if (timestamp === undefined) return matchesSecret(delivery.header('x-buildkite-token'), secret);
      return matchesSecret(signature, hmac('sha256', secret, `${timestamp}.`, delivery.body).toString('hex'));
    },

    finishedJobs(event) {
      const kind = textAt(event, 'event');
      if (kind === 'job.finished') return idIfComplete(textAt(event, 'job', 'id'));
      if (kind !== 'build.finished') return [];
      // Only the build's jobs count as finished. The build itself runs again when a job is retried.
      return listAt(event, 'build', 'jobs').flatMap((job) =>
        textAt(job, 'finished_at') ? idIfComplete(textAt(job, 'id')) : [],
      );
    },
  },
};
