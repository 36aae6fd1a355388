# yaml-language-server: $schema=../config.schema.json
listen: 127.0.0.1:8420
store: redis://127.0.0.1:6379
sealing_keys: [{ file: sealing.key }] # openssl rand -base64 32

providers:
  vault:
    type: vault
    address: http://127.0.0.1:8200
    auth: { method: token, token: { file: vault.token } }
    guard: { token_role: sublet-run, ttl: 5m }

identities:
  laptop: { type: static, token: { file: laptop.token } }
  ops: { type: static, token: { file: ops.token } }

operators: [{ identity: ops }]

roles:
  orders-db:
    provider: vault
    with: { path: database/creds/orders }
    env: { PGUSER: username, PGPASSWORD: password }
    public_fields: [username]
    max_leases: 50
    allow:
      - identity: laptop
