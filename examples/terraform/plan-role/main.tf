# Plans read with a weaker role, and only the apply gets one that writes.
# To enforce that, keep the identity that plans out of the allow list of orders-db.

terraform {
  required_providers {
    sublet     = { source = "sublet.internal/sublet/sublet" }
    postgresql = { source = "cyrilgdn/postgresql" }
  }
}

ephemeral "sublet_lease" "db" {
  role = terraform.applying ? "orders-db" : "orders-readonly"
}

provider "postgresql" {
  database  = "orders"
  superuser = false
  username  = ephemeral.sublet_lease.db.data["username"]
  password  = ephemeral.sublet_lease.db.data["password"]
}

resource "postgresql_schema" "billing" {
  name = "billing"
}
