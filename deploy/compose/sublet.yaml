listen: ':8420'
store: redis://valkey:6379
sealing_keys: [{ env: SUBLET_SEALING_KEY }]

providers:
  vault:
    type: vault
    address: http://vault:8200
    auth: { method: token, token: { env: VAULT_TOKEN } }

identities:
  laptop: { type: static, token: { env: LAPTOP_TOKEN } }
  ops: { type: static, token: { env: OPS_TOKEN } }

operators: [{ identity: ops }]

roles:
  orders-db:
    provider: vault
    with: { path: database/creds/orders }
    env: { PGUSER: username, PGPASSWORD: password }
    public_fields: [username]
    allow: [{ identity: laptop }]
