# The provider's token comes from an ephemeral variable, so a saved plan does not hold it.
# Set TF_VAR_sublet_token for the plan, and again for the apply.

terraform {
  required_providers {
    sublet = { source = "sublet.internal/sublet/sublet" }
  }
}

variable "sublet_token" {
  type      = string
  ephemeral = true
  sensitive = true
}

provider "sublet" {
  token             = var.sublet_token
  heartbeat_timeout = "1m"
  labels            = { workspace = terraform.workspace }
}

ephemeral "sublet_lease" "db" {
  role = "orders-db"
}

resource "terraform_data" "ping" {
  provisioner "local-exec" {
    command     = "psql -d orders -c 'SELECT 1'"
    environment = ephemeral.sublet_lease.db.env
  }
}
