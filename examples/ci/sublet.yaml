# yaml-language-server: $schema=../../config.schema.json
store: redis://127.0.0.1:6379
sealing_keys: [{ env: SUBLET_SEALING_KEY }]

providers:
  vault:
    type: vault
    address: https://vault.example.com:8200
    auth: { method: kubernetes, role: sublet }

identities:
  github:
    type: oidc
    preset: github
    audience: &broker https://sublet.example.com
    webhook_secrets: [{ env: GITHUB_WEBHOOK_SECRET }]
  gitlab:
    type: oidc
    preset: gitlab
    audience: *broker
    webhook_secrets: [{ env: GITLAB_WEBHOOK_SECRET }]
  hcp-terraform:
    type: oidc
    preset: hcp-terraform
    audience: *broker
    webhook_secrets: [{ env: HCP_WEBHOOK_SECRET }]
  buildkite:
    type: oidc
    preset: buildkite
    audience: *broker
    webhook_secrets: [{ env: BUILDKITE_WEBHOOK_SECRET }]
  kubernetes:
    type: oidc
    preset: kubernetes
    issuer: https://kubernetes.default.svc.cluster.local
    audience: *broker
    ca_cert_file: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    discovery_token: { file: /var/run/secrets/kubernetes.io/serviceaccount/token }
  atlantis: { type: static, token: { env: ATLANTIS_TOKEN } }
  ops: { type: static, token: { env: OPS_TOKEN } }

operators: [{ identity: ops }]
include: roles.d
