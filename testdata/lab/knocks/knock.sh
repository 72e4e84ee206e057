#!/bin/bash
# knock.sh BINARY HARDSHIP SCRIPT
#
# Runs SCRIPT under a hardship on a node of the NCCL lab whose job belongs to daemon. In it, "unstick" runs as that user.
# The home, the working directory and /tmp are empty and private. Any file or process that outlasts SCRIPT is named on
# standard error after "stray:". Needs root.
# shellcheck disable=SC2317 # the functions are called by name
[ -n "$KNOCK_INSIDE" ] || KNOCK_INSIDE=1 exec unshare --mount bash "$0" "$@"
set -e
mount -t tmpfs none /mnt
touch /mnt/unstick
mount --bind "$1" /mnt/unstick
mount -t tmpfs none /tmp
mount -t tmpfs -o size=1g none /run/home
cd /run/home
export HOME=/run/home LD_LIBRARY_PATH=/run/bin
program=/mnt/unstick user=1 limits=()

none() { :; }
root() { user=0; }
no-account() { unset HOME; export TMPDIR=/nowhere; mount --bind /dev/null /etc/passwd; mount --bind /dev/null /etc/group; }
read-only() { for point in / /tmp /run /run/home /dev /dev/shm; do mount -o remount,bind,ro "$point"; done; }
full-disk() {
  for point in /tmp /run/home; do
    mount -o remount,size=4k "$point"
    head -c 4096 /dev/zero >"$point/.ballast"
  done
}
few-descriptors() { limits=(--nofile=64); }
deleted-directory() { mkdir -m 777 gone; cd gone; rmdir ../gone; }
replaced-binary() {
  cp /mnt/unstick /mnt/upgraded
  exec 9</mnt/upgraded
  rm /mnt/upgraded
  cp /bin/false /mnt/upgraded
  program=/proc/self/fd/9
}
hidepid() { mount -t proc -o "hidepid=$1" proc /proc; }
# The limit on processes counts all of a user's, so each such run takes a user of its own.
stranger() { user=$((50000 + $$)); }

launch() { exec setpriv --reuid "$user" --regid "$user" --clear-groups prlimit "${limits[@]}" -- "$program" "$@"; }
unstick() { (launch "$@"); }

# follow SIGNAL ARG... passes the first verdict on, and then sends the signal.
follow() {
  local verdict
  exec 3< <(launch check --follow --format json "${@:2}")
  read -r verdict <&3
  echo "$verdict"
  kill "-$1" $!
  wait $!
}

# interrupt SIGNAL ARG... sends the signal once there is a child.
interrupt() {
  launch "${@:2}" &
  until pgrep -P $! >/dev/null || ! kill -0 $!; do sleep .02; done
  kill "-$1" $!
  wait $!
}

alone() { pgrep --ns $$ --nslist mnt -a >/mnt/processes; ! grep -v "^$$ " /mnt/processes >/mnt/strays; }

eval "$2"
set +e
eval "$3"
status=$?
for _ in {1..100}; do alone && break; sleep .1; done
find /tmp /run/home -mindepth 1 ! -name .ballast | cat - /mnt/strays | sed 's/^/stray: /' >&2
exit $status
