roles:
  orders-db:
    description: Changes the orders database. For applies.
    provider: vault
    with: { path: database/creds/orders }
    env: &postgres { PGUSER: username, PGPASSWORD: password }
    allow:
      - identity: github
        claims:
          repository_owner_id: '42' # ids, since a name can pass to someone else
          repository_id: '7001'
          ref: refs/heads/main
          event_name: [push, workflow_dispatch] # pull_request_target can run a fork's code under this ref
      - identity: gitlab
        claims:
          project_id: '20' # for a merge request, the fork
          job_project_id: '20' # where the job runs; from GitLab 18.4
          ref: main
          ref_type: branch # a tag can have the same name
          ref_protected: true
      - identity: hcp-terraform
        claims:
          terraform_organization_id: org-GRNbCjYNpBB6NEH9
          terraform_workspace_id: ws-mbsd5E3Ktt5Rg2Xm
          terraform_run_phase: apply
      - identity: buildkite
        claims: # no branch: whoever starts a build chooses it, so give deploys a pipeline of their own
          organization_id: 0184990a-477b-4fa8-9968-496074483cec
          pipeline_id: 0184990a-4782-42b5-afc1-16715b10b8ff
      - identity: kubernetes
        claims:
          kubernetes.io: { namespace: jobs, serviceaccount: { name: migrate } }
      - identity: atlantis

  orders-readonly:
    description: Reads the orders database. For plans.
    provider: vault
    with: { path: database/creds/orders-readonly }
    env: *postgres
    allow:
      - identity: github
        claims:
          {
            repository_owner_id: '42',
            repository_id: '7001',
            event_name: [push, pull_request, workflow_dispatch],
          }
      - identity: gitlab
        claims: { project_id: '20', job_project_id: '20' }
      - identity: hcp-terraform
        claims:
          { terraform_organization_id: org-GRNbCjYNpBB6NEH9, terraform_workspace_id: ws-mbsd5E3Ktt5Rg2Xm }
      - identity: atlantis
