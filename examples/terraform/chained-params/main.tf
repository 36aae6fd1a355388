# One lease feeds another's params: a client certificate in the name of the leased database user.

terraform {
  required_providers {
    sublet = { source = "sublet.internal/sublet/sublet" }
  }
}

ephemeral "sublet_lease" "db" {
  role = "orders-db"
}

ephemeral "sublet_lease" "certificate" {
  role   = "client-cert"
  params = { common_name = ephemeral.sublet_lease.db.data["username"] }
}

resource "terraform_data" "show" {
  provisioner "local-exec" {
    command     = "printf '%s\\n' \"$PGUSER\" \"$TLS_CERT\" > issued.txt"
    environment = merge(ephemeral.sublet_lease.db.env, ephemeral.sublet_lease.certificate.env)
  }
}
