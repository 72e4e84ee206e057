#!/bin/bash
# Unpacks Debian's kernel without installing it, makes an initrd for it, and prints their folder. Does nothing twice.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
work=${LAB_WORK:-${XDG_CACHE_HOME:-$HOME/.cache}/unstick-lab}/guest
mkdir -p "$work"
cd "$work"
exec 9<.
flock 9

# The package's name holds its version, so it changes with every update. Debian 12 has 6.12 beside its own 6.1.
download() {
  local package
  package=$(apt-cache depends linux-image-6.12-amd64 linux-image-amd64 | awk '$1 == "Depends:" && !n++ {print $2}')
  apt-get download -qq -o APT::Sandbox::User=root "${package:?apt knows no kernel}" >&2
}
if [ ! -d kernel ]; then
  rm -rf unpacked ./*.deb stamp
  download || { apt-get update -qq >&2 && download; }
  dpkg-deb -x linux-image-*.deb unpacked
  [ -d unpacked/lib ] || ln -s usr/lib unpacked/lib
  depmod -b unpacked "$(ls unpacked/lib/modules)"
  rm ./*.deb
  mv unpacked kernel
fi

# Installed, these two would bring udev rules and services to the host.
download_tools() {
  apt-cache depends lvm2 | grep -oE 'lib(devmapper|aio|edit)[^ >]*' | sort -u |
    xargs apt-get download -qq -o APT::Sandbox::User=root mdadm lvm2 dmsetup >&2
}
if [ ! -d tools ]; then
  rm -rf unpacked ./*.deb
  download_tools || { apt-get update -qq >&2 && download_tools; }
  for package in ./*.deb; do dpkg-deb -x "$package" unpacked; done
  rm ./*.deb
  mv unpacked tools
fi

stamp=$(cat "$here"/build.sh "$here"/init.sh | cksum)
if [ "$stamp" != "$(cat stamp 2>/dev/null)" ]; then
  rm -rf initrd
  mkdir -p initrd/{bin,modules,host,memory,new}
  cp /bin/busybox initrd/bin/
  install "$here/init.sh" initrd/init
  order=10
  for module in $(modprobe -d kernel -S "$(ls kernel/lib/modules)" -a --show-depends virtio_pci 9pnet_virtio 9p overlay |
    awk '$1 == "insmod" && !seen[$2]++ {print $2}'); do
    xz -dcf "$module" >"initrd/modules/$order.ko"
    order=$((order + 1))
  done
  (cd initrd && find . | cpio -o -H newc --quiet) >initrd.cpio
  rm -r initrd
  echo "$stamp" >stamp
fi
echo "$work"
