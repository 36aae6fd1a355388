# Another provider logs in with a leased credential. It reads PGHOST and PGPORT by itself.

terraform {
  required_providers {
    sublet     = { source = "sublet.internal/sublet/sublet" }
    postgresql = { source = "cyrilgdn/postgresql" }
  }
}

ephemeral "sublet_lease" "db" {
  role = "orders-db"
}

provider "postgresql" {
  database  = "orders"
  superuser = false
  username  = ephemeral.sublet_lease.db.data["username"]
  password  = ephemeral.sublet_lease.db.data["password"]
}

resource "postgresql_schema" "reports" {
  name = "reports"
}
