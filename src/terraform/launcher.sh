# Heads the bundle, which is a shell script up to here and JavaScript after. The build joins these lines
# into one, so each must end a command.

# Options meant for the user's own Node programs could break the handshake.
unset NODE_OPTIONS

# A single executable lies beside the platform's folder and not in it, so that the package has one hash in
# either form. `..` leaves the link that `init` makes.
folder=${0%/*}
executable=$folder/../${folder##*/}.bin
[ -x "$executable" ] && exec "$executable"
# The process is short-lived, and starting more of V8's worker threads costs more than they save.
node=${SUBLET_NODE:-node}
command -v "$node" >/dev/null && exec "$node" --v8-pool-size=1 "$0"
command -v terraform-provider-sublet >/dev/null && exec terraform-provider-sublet

# Terraform shows this line, since it is not a handshake.
echo 'The Sublet provider needs node (20.19 or later) on PATH, or in SUBLET_NODE if that is set, or its single executable: see sublet terraform install --help.'
exit 1
