#!/bin/bash
# run.sh UNSTICK OUT AREA   Injects an area's faults on loop devices of its own, and leaves what unstick says in OUT/SCENARIO.
# It needs root. Its mounts, processes and network are private, and end with it.
set -eu
if [ $$ != 1 ]; then exec unshare --mount --net --pid --fork --mount-proc "$0" "$@"; fi
unstick=$1 out=$2 work=$(mktemp -d)
dir=$work/mnt device=
as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
mount -t tmpfs -o mode=755 lab "$work"
mkdir "$dir"

# A writer to a frozen file system outlives even SIGKILL, so the thaw comes first.
finish() {
  cd /
  [ -z "$device" ] || fsfreeze -u "$dir" 2>/dev/null || true
  [ -z "$device" ] || losetup -d "$device" # it goes with the last mount
  umount -l "$work"
  rmdir "$work"
}
trap finish EXIT
trap 'exit 1' INT TERM HUP

# format SIZE MKFS...   Leaves a new file system on $device, not yet mounted.
format() {
  ! mountpoint -q "$dir" || umount "$dir"
  [ -z "$device" ] || losetup -d "$device"
  rm -f "$work/image"
  truncate -s "$1" "$work/image"
  device=$(losetup -f --show "$work/image")
  "${@:2}" -q "$device"
}

# judge SCENARIO [ARGUMENT...]   Runs as $by, and asks about $dir unless the arguments say otherwise.
by=()
judge() { "${by[@]}" "$unstick" check --format json --symptom gds-checkpoint --storage "$dir" "${@:2}" >"$out/$1" || true; }
unprivileged() {
  local by=("${as_nobody[@]}")
  "$@"
}

# await PID FILE PATTERN
await() {
  for _ in {1..200}; do
    ! grep -qE "$3" "/proc/$1/$2" || return 0
    sleep 0.05
  done
  echo "/proc/$1/$2 never read $3" >&2
  return 1
}

# rank SCRIPT [PREFIX...]   Starts a job of one rank, as nobody, which runs SCRIPT and then waits.
rank() {
  RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 "${@:2}" "${as_nobody[@]}" bash -c "$1" &
  await $! comm '^(sleep|dd)$'
}

# row NAME   Judges the mount, follows the advice as it is printed, and judges again.
row() {
  judge "$1"
  unprivileged judge "$1-as-user"
  grep -oP '"command": *"\Ksudo umount[^"]*' "$out/$1" | sed 's/sudo //g; s/\\u0026/\&/g' >"$work/cure"
  sh -e "$work/cure" >/dev/null
  judge "$1-cured"
}

ext4() {
  local mode
  format 16M mkfs.ext4 && mount -o noatime "$device" "$dir" && row default
  format 16M mkfs.ext4 && mount "$device" "$dir" && mount -o remount,data=ordered "$dir" && row remounted
  for mode in ordered writeback journal; do
    format 16M mkfs.ext4 && mount -o data=$mode "$device" "$dir" && row $mode
  done
  format 16M mkfs.ext4 && tune2fs -o journal_data_ordered "$device" && mount -o data=ordered "$device" "$dir" && row default-ordered
  format 16M mkfs.ext4 && tune2fs -o journal_data_writeback "$device" && mount "$device" "$dir" && row default-writeback
  format 16M mkfs.ext4 -O ^has_journal && mount "$device" "$dir" && row no-journal
}

fill() { dd if=/dev/zero of="$dir/filler" bs=64k status=none 2>/dev/null || true; }

room() {
  local i=0
  format 320M mkfs.xfs && mount "$device" "$dir" && judge xfs
  fill && judge xfs-full
  format 16M mkfs.ext4 -N 32 && mount -o data=ordered "$device" "$dir"
  fill && judge ext4-full
  rm "$dir/filler"
  while touch "$dir/$((i++))" 2>/dev/null; do :; done
  judge no-inodes
}

access() {
  format 16M mkfs.ext4 && mount -o data=ordered "$device" "$dir"
  install -d -m 700 "$dir/closed" "$dir/closed/inner"
  install -d -o 65534 "$dir/own"
  ln -s "$dir/own" "$work/link"
  unprivileged judge not-writable
  unprivileged judge through-a-link --storage "$work/link/new/step-1"
  rank 'exec sleep 60'
  judge job-not-writable --pid $!
  judge job-kept-out --pid $! --storage "$dir/closed/inner"
  by=(setpriv --reuid=1 --regid=1 --clear-groups) && judge job-of-another-user --pid $! && by=()
  kill $!

  # This job has the directory only in its own mounts, as a container would.
  mkdir "$work/volume"
  # shellcheck disable=SC2016
  rank "exec dd if=$work/pipe of=$work/volume/model.pt oflag=direct,append conv=notrunc 3<>$work/pipe" \
    unshare --mount sh -c 'mkfifo -m 666 "$0/pipe" && mount --bind "$0/mnt/own" "$0/volume" && exec "$@"' "$work"
  await $! wchan pipe_read
  judge open-file --pid $! --storage ''
  kill $!

  chattr +i "$dir/own" && judge immutable --storage "$dir/own"
  mount -o remount,bind,ro "$dir" && judge read-only
}

frozen() {
  local type
  for type in ext4 xfs; do
    format 320M mkfs.$type && mount "$device" "$dir" && chmod 777 "$dir"
    exec 3>"$dir/file"
    fsfreeze -f "$dir"
    judge $type-idle
    "${as_nobody[@]}" bash -c "cd $dir && : >new" &
    await $! wchan 'percpu_rwsem_wait|sb_start_write'
    unprivileged judge $type-creating
    echo data >&3 &
    await $! wchan 'percpu_rwsem_wait|sb_start_write'
    judge $type-writing
    judge $type-elsewhere --storage "$work"
    grep -oP '"command": *"sudo \Kfsfreeze -u[^"]*' "$out/$type-writing" | sort -u >"$work/cure"
    sh -e "$work/cure"
    wait
    exec 3>&-
    judge $type-thawed
  done
}

fuse() {
  mkdir -m 777 "$work/source"
  ln -s "$dir/deep/down" "$work/link"
  bindfs -f "$work/source" "$dir" &
  local daemon=$!
  await self mountinfo "$dir"
  judge answering
  rank "exec sleep 60 3>$dir/model.pt"
  kill -STOP $daemon
  judge stopped
  judge stopped-behind-a-link --storage "$work/link"
  judge stopped-and-unnamed --pid $! --storage ''
  judge beside-it --storage "$work/source"
  kill -KILL $daemon $!
  wait $daemon || true
  judge dead
}

"$3"
