#!/bin/bash
# installed.sh DEB SCRATCH COMMAND...
#
# Runs COMMAND with the package installed by dpkg. Needs root. /usr and /var are overlays in a private mount namespace,
# so the machine itself is left as it was. SCRATCH is an empty folder.
set -eu
[ "${1:-}" = --private ] || exec unshare --mount "$0" --private "$@"
deb=$2 scratch=$3
shift 3
mount -t tmpfs none "$scratch"
for dir in usr var; do
  mkdir -p "$scratch/$dir"/{upper,work}
  mount -t overlay overlay -o "lowerdir=/$dir,upperdir=$scratch/$dir/upper,workdir=$scratch/$dir/work" /$dir
done
# A slim image tells dpkg to leave manuals out.
dpkg --no-triggers --path-include='*' -i "$deb" >&2
exec "$@"
