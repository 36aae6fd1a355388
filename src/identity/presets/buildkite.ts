import { listAt, textAt } from '../../util/json.ts';
import { EXACT, hmac, isEqual, jobId, linkTo, type Preset, words } from './preset.ts';

const ISSUER = 'https://agent.buildkite.com';

export const buildkite: Preset = {
  defaultIssuer: ISSUER,
  sharedIssuers: [ISSUER],
  // Not `sub`, which the job can choose.
  pins: { organization_id: EXACT, pipeline_id: EXACT, organization_slug: EXACT },

  describe(claims) {
    const [organization, pipeline, build, job] = [
      'organization_slug',
      'pipeline_slug',
      'build_number',
      'job_id',
    ].map((name) => textAt(claims, name));
    const buildUrl = linkTo('https://buildkite.com', organization, pipeline, 'builds', build);
    return {
      // By slug, since a job could get a second quota by leaving the ids out of its token.
      account: `${organization}/${pipeline}`,
      name: words(organization, pipeline, build && `build ${build}`, textAt(claims, 'step_key')),
      url: buildUrl && job ? `${buildUrl}#${encodeURIComponent(job)}` : buildUrl,
      ids: jobId(job),
    };
  },

  webhook: {
    isAuthentic(delivery, secret) {
      const [, timestamp, signature] =
        /^timestamp=(\d+), ?signature=(\w+)$/.exec(delivery.header('x-buildkite-signature') ?? '') ?? [];
      if (timestamp === undefined) return isEqual(delivery.header('x-buildkite-token'), secret);
      return isEqual(signature, hmac('sha256', secret, `${timestamp}.`, delivery.body).toString('hex'));
    },

    finished(event) {
      const kind = textAt(event, 'event');
      if (kind === 'job.finished') return jobId(textAt(event, 'job', 'id'));
      if (kind !== 'build.finished') return [];
      // Never the build itself, which a retry brings back to life.
      return listAt(event, 'build', 'jobs').flatMap((job) =>
        textAt(job, 'finished_at') ? jobId(textAt(job, 'id')) : [],
      );
    },
  },
};
