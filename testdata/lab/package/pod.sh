#!/bin/bash
# pod.sh COMMAND...
#
# Runs COMMAND on a node of the NCCL lab as the debug pod's container would: with the node's processes and network, a
# read-only root of its own that has no /etc or /run, and the node's root read-only at /host. Its sleep ends at once.
set -eu
[ "${1:-}" = --private ] || exec unshare --mount "$0" --private "$@"
shift
root=/run/nodes # an empty folder on every node
mount -t tmpfs none $root
mkdir $root/{host,usr,proc,sys,dev,old}
hostname >$root/hostname
mount --bind $root/hostname /etc/hostname
mount --make-unbindable $root
mount --rbind / $root/host
mount -o remount,bind,ro $root/host
for dir in usr proc sys dev; do mount --rbind /$dir $root/$dir; done
ln -s usr/{bin,lib,lib64} $root
mount --bind /usr/bin/true $root/usr/bin/sleep
mount -o remount,ro $root
cd $root
pivot_root . old
umount -l /old
exec env -i PATH=/usr/bin "$@"
