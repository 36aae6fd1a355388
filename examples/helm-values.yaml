image:
  repository: registry.example.com/platform/sublet

sealingKeys: { secretName: sublet-sealing }
secretMounts: [sublet]
serviceAccount: { mountToken: true }

config:
  store:
    url: rediss://valkey.valkey.svc:6379
    username: sublet
    password: { file: /etc/sublet/secrets/sublet/redis-password }
  providers:
    vault:
      type: vault
      address: https://vault.vault.svc:8200
      auth: { method: kubernetes, role: sublet }
  identities:
    ops: { type: static, token: { file: /etc/sublet/secrets/sublet/ops-token } }
    github: { type: oidc, preset: github, audience: https://sublet.example.com }
  operators: [{ identity: ops }]
  roles:
    own-db:
      provider: vault
      with: { path: 'database/creds/repo-{{ claims.repository_id }}' }
      env: { PGUSER: username, PGPASSWORD: password }
      public_fields: [username]
      allow:
        - identity: github
          claims: { repository_owner_id: '42', ref: refs/heads/main, event_name: push }

ingress: { enabled: true, host: sublet.example.com, tlsSecretName: sublet-tls }
