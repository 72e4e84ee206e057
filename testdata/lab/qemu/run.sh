#!/bin/bash
# run.sh UNSTICK OUT [AREA...]   Boots the guest once, and runs the scenarios of each area (by default all
# but storage, which has drives and so a boot of its own).
# The guest has no network card, and can write only to OUT.
set -eu
here=$(dirname "$(realpath "$0")")
unstick=$(realpath "$1") out=$(realpath "$2") areas=${*:3}
work=$("$here/build.sh")

# Two NUMA nodes: one has two drives below a switch, and the other a drive below a port that can sleep.
machine=(
  -accel tcg -M "q35,kernel-irqchip=split" -smp "2,sockets=2" -m 1G -device "intel-iommu,intremap=on"
  -object "memory-backend-ram,id=m0,size=512M" -numa "node,nodeid=0,cpus=0,memdev=m0"
  -object "memory-backend-ram,id=m1,size=512M" -numa "node,nodeid=1,cpus=1,memdev=m1"
  -device "pcie-root-port,id=port0,bus=pcie.0,addr=2,chassis=1" -device "x3130-upstream,id=switch,bus=port0"
  -device "xio3130-downstream,id=down0,bus=switch,chassis=2" -device "nvme,bus=down0,serial=a"
  -device "xio3130-downstream,id=down1,bus=switch,chassis=3" -device "nvme,bus=down1,serial=b"
  -device "pxb-pcie,id=far,bus=pcie.0,addr=3,bus_nr=128,numa_node=1"
  -device "pcie-root-port,id=port1,bus=far,chassis=4,hotplug=off" -device "nvme,bus=port1,serial=c"
  -fsdev "local,id=host,path=/,security_model=none,readonly=on,multidevs=remap" -device "virtio-9p-pci,bus=pcie.0,fsdev=host,mount_tag=host"
  -fsdev "local,id=out,path=$out,security_model=none" -device "virtio-9p-pci,bus=pcie.0,fsdev=out,mount_tag=out"
)
if [ "$areas" = storage ]; then
  images=$(mktemp -d)
  trap 'rm -r "$images"' EXIT
  machine+=(-device "nvme-subsys,id=shared,nqn=shared")
  # SERIAL:CONTROLLER OPTIONS:NAMESPACE OPTIONS
  for drive in plain:: protected::,ms=8,pi=1 metadata::,ms=8 multipath:,subsys=shared: stripe0:: stripe1:: mirror0:: mirror1:: lvm::; do
    IFS=: read -r serial controller namespace <<<"$drive"
    truncate -s 33M "$images/$serial"
    machine+=(
      -drive "file=$images/$serial,if=none,id=$serial-image,format=raw,cache=unsafe" -device "nvme,bus=pcie.0,id=$serial,serial=$serial$controller"
      -device "nvme-ns,bus=$serial,drive=$serial-image$namespace"
    )
  done
fi
boot="console=ttyS0 quiet panic=-1 mitigations=off intel_iommu=on pcie_port_pm=force"
boot+=" KERNEL=$work/kernel TOOLS=$work/tools SCRIPT=$here/guest.sh UNSTICK=$unstick AREAS=${areas// /,}"

rm -f "$out/status"
timeout "${LAB_LIMIT:-240}" qemu-system-x86_64 -nodefaults -nic none -display none -no-reboot -serial "file:$out/console" \
  -kernel "$work"/kernel/boot/vmlinuz-* -initrd "$work/initrd.cpio" -append "$boot" "${machine[@]}" || echo "QEMU ended with status $?"
[ "$(cat "$out/status" 2>/dev/null)" = 0 ] || { tail -n 20 "$out/console" "$out/log"; exit 1; }
