# For trying Sublet out. Every secret here is public, so every port is on loopback.
name: sublet

services:
  sublet:
    build: .
    ports: ['127.0.0.1:8420:8420']
    environment:
      VAULT_TOKEN: dev-broker-token
      LAPTOP_TOKEN: dev-laptop-token
      OPS_TOKEN: dev-operator-token
      SUBLET_SEALING_KEY: AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=
    volumes: ['./deploy/compose/sublet.yaml:/etc/sublet/sublet.yaml:ro']
    read_only: true
    stop_grace_period: 2m
    depends_on:
      valkey: { condition: service_healthy }
      vault-setup: { condition: service_completed_successfully }

  valkey:
    image: valkey/valkey:9
    command: [valkey-server, --appendonly, 'yes', --maxmemory-policy, noeviction]
    volumes: ['valkey:/data']
    healthcheck: { test: [CMD, valkey-cli, ping], interval: 2s, retries: 30 }

  vault:
    image: hashicorp/vault:2.0
    command: [server, -dev, -dev-no-store-token]
    ports: ['127.0.0.1:8200:8200']
    environment:
      VAULT_DEV_ROOT_TOKEN_ID: dev-root-token
      VAULT_DEV_LISTEN_ADDRESS: 0.0.0.0:8200
      VAULT_ADDR: http://127.0.0.1:8200
      SKIP_SETCAP: 'true'
    healthcheck: { test: [CMD, vault, status], interval: 2s, retries: 30 }

  # A dev Vault forgets everything when it stops, so this runs at each `up`.
  vault-setup:
    image: hashicorp/vault:2.0
    entrypoint: [sh, /setup/set-up.sh]
    environment:
      VAULT_ADDR: http://vault:8200
      VAULT_TOKEN: dev-root-token
      BROKER_TOKEN: dev-broker-token
      POSTGRES_ADDRESS: postgres:5432
    volumes: ['./deploy/compose/vault:/setup:ro']
    depends_on:
      vault: { condition: service_healthy }
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:18
    ports: ['127.0.0.1:5432:5432']
    environment: { POSTGRES_PASSWORD: dev-postgres-password, POSTGRES_DB: orders }
    volumes: ['./deploy/compose/postgres.sql:/docker-entrypoint-initdb.d/postgres.sql:ro']
    # Over TCP, since the image's first, temporary server listens only on its socket.
    healthcheck: { test: [CMD, pg_isready, --host, 127.0.0.1], interval: 2s, retries: 30 }

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ['127.0.0.1:9090:9090']
    volumes:
      - ./deploy/compose/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ['127.0.0.1:3000:3000']
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sublet.json
    volumes:
      - ./deploy/compose/grafana/datasource.yaml:/etc/grafana/provisioning/datasources/sublet.yaml:ro
      - ./deploy/compose/grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/sublet.yaml:ro
      - ./deploy/monitoring/dashboard.json:/etc/grafana/dashboards/sublet.json:ro

volumes:
  valkey: {}
