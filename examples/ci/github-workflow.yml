name: Deploy
on:
  pull_request:
  push:
    branches: [main]

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions: { id-token: write, contents: read }
    steps:
      - uses: actions/checkout@v5
      - uses: hashicorp/setup-terraform@v3
      - uses: your-org/sublet/action@main
        with:
          address: https://sublet.example.com
          allow-roles: orders-readonly
          terraform: true
      - run: terraform init -lockfile=readonly && terraform plan

  migrate:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions: { id-token: write, contents: read }
    steps:
      - uses: actions/checkout@v5
      - uses: your-org/sublet/action@main
        with:
          address: https://sublet.example.com
          roles: orders-db
      - run: ./migrate.sh # has PGUSER and PGPASSWORD
