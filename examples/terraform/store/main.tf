# Keeps the name of the user that applied a release, to find it in the database's log later. Needs 1.11.

terraform {
  required_providers {
    sublet = { source = "sublet.internal/sublet/sublet" }
  }
}

variable "release" {
  type    = string
  default = "1"
}

ephemeral "sublet_lease" "db" {
  role = "orders-db"
}

resource "sublet_store" "applied_by" {
  input = ephemeral.sublet_lease.db.data["username"]
  # Every lease has another username, so without a version each plan would show a change.
  version = var.release
}

output "applied_by" {
  value = sublet_store.applied_by.output
}
