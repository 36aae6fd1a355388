# Starts the provider. The build puts this script at the top of the JavaScript bundle, joined into one line,
# so every line here must be a complete command.

# Options meant for the user's own Node programs could break the handshake.
unset NODE_OPTIONS

# A single executable is installed next to the platform's folder and not inside it, so that the package's hash is
# the same with or without the executable. `terraform init` makes a link to that folder, and `..` leads from the
# link to the real parent folder.
folder=${0%/*}
executable=$folder/../${folder##*/}.bin
[ -x "$executable" ] && exec "$executable"
# The process is short-lived, and starting more of V8's worker threads costs more than they save.
node=${SUBLET_NODE:-node}
command -v "$node" >/dev/null && exec "$node" --v8-pool-size=1 "$0"
command -v terraform-provider-sublet >/dev/null && exec terraform-provider-sublet

# Terraform shows the user a first line of output that is not a handshake.
echo 'The Sublet provider needs node (20.19 or later) on PATH, or in SUBLET_NODE if that is set, or its single executable: see sublet terraform install --help.'
exit 1
