# A provisioner gets the role's env. Terraform hides its output, since that could show the secret.

terraform {
  required_providers {
    sublet = { source = "sublet.internal/sublet/sublet" }
  }
}

ephemeral "sublet_lease" "db" {
  role = "orders-db"
}

resource "terraform_data" "migration" {
  provisioner "local-exec" {
    command     = "psql -d orders -c 'CREATE TABLE IF NOT EXISTS invoices (id int)'"
    environment = ephemeral.sublet_lease.db.env
  }
}
