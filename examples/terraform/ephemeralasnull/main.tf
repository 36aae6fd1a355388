# ephemeralasnull keeps the lasting parts of a value, and puts null for the ephemeral ones.

terraform {
  required_providers {
    sublet = { source = "sublet.internal/sublet/sublet" }
  }
}

ephemeral "sublet_lease" "db" {
  role = "orders-db"
}

locals {
  connection = {
    database = "orders"
    username = ephemeral.sublet_lease.db.data["username"]
    password = ephemeral.sublet_lease.db.data["password"]
  }
}

output "connection" {
  value     = ephemeralasnull(local.connection)
  sensitive = true
}
