#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It lays memory over the host's read-only root, so that the host's programs run unchanged.
# KERNEL and SCRIPT come from the kernel's command line.
/bin/busybox --install -s /bin
for module in /modules/*.ko; do insmod "$module"; done
shared=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o $shared,ro,cache=loose host /host
mount -t tmpfs memory /memory
mkdir /memory/upper /memory/work
mount -t overlay -o lowerdir=/host,upperdir=/memory/upper,workdir=/memory/work root /new
mkdir -p /new/out /new/usr/lib/modules
mount -t 9p -o $shared out /new/out
mount --bind "/host/$KERNEL/lib/modules" /new/usr/lib/modules
mount -t proc proc /new/proc
mount -t sysfs sys /new/sys
mount -t devtmpfs dev /new/dev
mount -t tmpfs run /new/run
mkdir /new/dev/shm
mount -t tmpfs shm /new/dev/shm
ln -s /proc/self/fd /new/dev/fd
export PATH=/usr/sbin:/usr/bin
exec /bin/switch_root /new /bin/bash -c "bash $SCRIPT >/out/log 2>&1; echo \$? >/out/status; busybox poweroff -f"
