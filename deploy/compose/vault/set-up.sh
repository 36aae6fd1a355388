#!/bin/sh
# Safe to repeat. policies.sh is what `sublet vault-setup` prints for ../sublet.yaml.
set -eu
cd "$(dirname "$0")"

vault secrets list | grep -q '^database/' || vault secrets enable database
vault write database/config/orders plugin_name=postgresql-database-plugin allowed_roles=orders \
  connection_url="postgresql://{{username}}:{{password}}@$POSTGRES_ADDRESS/orders?sslmode=disable" \
  username=vault password=change-me
vault write database/roles/orders db_name=orders default_ttl=1m max_ttl=7h \
  creation_statements=@creation.sql revocation_statements=@revocation.sql

sh policies.sh
vault token lookup "$BROKER_TOKEN" >/dev/null 2>&1 ||
  vault token create -id="$BROKER_TOKEN" -orphan -period=24h -policy=sublet-broker >/dev/null
