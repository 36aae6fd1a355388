name: Sublet
description: Lease short-lived credentials for the rest of the job, and revoke them when it ends.
inputs:
  address:
    description: The broker's URL. It is also the audience of the job's token, unless SUBLET_AUDIENCE is set.
    required: true
  roles:
    description: Roles to lease now, apart by commas, spaces or lines. Their variables are set for later steps.
    default: ''
  allow-roles:
    description: Roles that later steps may open by themselves. If any role is named, the run can open no others.
    default: ''
  terraform:
    description: Whether to install the Terraform provider.
    default: 'false'
  heartbeat-timeout:
    description: How long the credentials outlive a runner that vanishes, such as 30s. Default is the broker's.
    default: ''
runs:
  using: node24
  main: main.cjs
  post: post.cjs
