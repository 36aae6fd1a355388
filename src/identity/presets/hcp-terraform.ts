import { listAt, textAt } from '../../util/json.ts';
import { EXACT, hmac, isEqual, type JobId, jobId, linkTo, type Preset, words } from './preset.ts';

const ISSUER = 'https://app.terraform.io';

const FINAL_STATUSES = [
  'applied',
  'planned_and_finished',
  'errored',
  'canceled',
  'force_canceled',
  'discarded',
];
const TRIGGERS_AFTER_PLAN = ['run:needs_attention', 'run:applying', 'run:completed', 'run:errored'];

function finishedBy(notification: unknown, run: string | undefined): JobId[] {
  const status = textAt(notification, 'run_status') ?? '';
  if (FINAL_STATUSES.includes(status)) return jobId(run);
  // A run task can ask for attention before the plan has begun.
  const planIsOver =
    TRIGGERS_AFTER_PLAN.includes(textAt(notification, 'trigger') ?? '') && !status.startsWith('pre_plan');
  return planIsOver ? jobId(run, 'plan') : [];
}

export const hcpTerraform: Preset = {
  defaultIssuer: ISSUER,
  sharedIssuers: [ISSUER, 'https://app.eu.terraform.io'],
  pins: {
    terraform_organization_id: EXACT,
    terraform_project_id: EXACT,
    terraform_workspace_id: EXACT,
    terraform_organization_name: EXACT,
    terraform_full_workspace: /^organization:[^*:]+:/,
    sub: /^organization:[^*:]+:/,
  },

  describe(claims, issuer) {
    const [organization, workspace, run, phase] = [
      'organization_name',
      'workspace_name',
      'run_id',
      'run_phase',
    ].map((name) => textAt(claims, `terraform_${name}`));
    return {
      account: textAt(claims, 'terraform_workspace_id'),
      name: words(organization, workspace, run, phase),
      url: linkTo(issuer, 'app', organization, 'workspaces', workspace, 'runs', run),
      ids: [...jobId(run), ...jobId(run, phase)],
    };
  },

  webhook: {
    isAuthentic: (delivery, secret) =>
      isEqual(
        delivery.header('x-tfe-notification-signature'),
        hmac('sha512', secret, delivery.body).toString('hex'),
      ),
    finished: (event) =>
      listAt(event, 'notifications').flatMap((each) => finishedBy(each, textAt(event, 'run_id'))),
  },
};
