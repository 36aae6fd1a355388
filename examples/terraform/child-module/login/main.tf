terraform {
  required_providers {
    sublet = { source = "sublet.internal/sublet/sublet" }
  }
}

variable "role" {
  type = string
}

ephemeral "sublet_lease" "this" {
  role = var.role
}

output "credential" {
  # A direct `tofu apply` reuses the plan's value of an output that was wholly known then, and that lease is
  # revoked by now. The timestamp is unknown while planning, which makes OpenTofu 1.11 take the new one.
  # The condition is for Terraform 1.10, which wants the value to be ephemeral as a whole.
  value = ephemeral.sublet_lease.this.id == "" ? null : {
    username = ephemeral.sublet_lease.this.data["username"]
    password = ephemeral.sublet_lease.this.data["password"]
    read_at  = timestamp()
  }
  ephemeral = true
  sensitive = true
}
