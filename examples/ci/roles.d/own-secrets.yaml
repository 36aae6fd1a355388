roles:
  own-secrets:
    description: The calling repository's own secrets.
    provider: vault
    with: { path: 'secret/data/ci/{{ claims.repository_id }}' }
    env: { API_KEY: api_key }
    allow:
      - identity: github
        claims: { repository_owner_id: '42', event_name: [push, workflow_dispatch] }
