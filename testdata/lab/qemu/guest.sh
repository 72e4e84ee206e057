#!/bin/bash
# Runs inside the guest. Each scenario injects a fault, and leaves what unstick says in /out/SCENARIO.
set -eu
grep -qw "SCRIPT=$0" /proc/cmdline || { echo "This changes devices and the kernel log. Start it with run.sh." >&2; exit 2; }
install "$UNSTICK" /run/unstick
echo guest >/proc/sys/kernel/hostname
as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# record SCENARIO COMMAND...   An emulated CPU on a busy host can miss a probe's time limit, which earns another try.
record() {
  for _ in 1 2 3; do
    "${@:2}" >"/out/$1" || true
    grep -qE "timed.out|deadline exceeded|job's [a-z ]* could not be|does not answer for" "/out/$1" || break
  done
  echo "$SECONDS s: $1"
}

# probe KIND [PREFIX...]   Gives a worker's facts. It stops early if its input closes.
probe() { "${@:2}" /run/unstick __worker < <(echo "{\"kinds\":[\"$1\"]}" && exec sleep 60); }

# await FILE PATTERN
await() {
  for _ in {1..100}; do
    [[ $(<"$1") != *$2* ]] || return 0
    sleep 0.1
  done
  echo "$1 never read $2" >&2
  return 1
}

pcie() {
  local devices=/sys/bus/pci/devices
  record acs-on probe pcie
  record acs-as-user probe pcie "${as_nobody[@]}"
  record acs-in-container probe pcie setpriv --bounding-set=-sys_admin

  setpci -s 0000:00:02.0 ECAP_ACS+0x6.w=0000
  # A group's type can change while its devices have no driver. The result is what iommu=pt gives at boot.
  echo identity >$devices/0000:81:00.0/iommu_group/type
  record acs-off probe pcie

  echo auto | tee $devices/0000:8{0,1}:00.0/power/control >/dev/null
  await $devices/0000:80:00.0/power/runtime_status suspended
  record asleep probe pcie
}

check() { /run/unstick check --format json --timeout 30s "$@"; }

# stuck_rank SCENARIO MEMLOCK [VARIABLE=VALUE...]   Diagnoses a process that stands for one node's rank of two.
stuck_rank() {
  local log=/run/$1.log
  : >"$log"
  env RANK=0 WORLD_SIZE=2 LOCAL_RANK=0 LOCAL_WORLD_SIZE=1 NCCL_IB_HCA=rxe0 "${@:3}" \
    prlimit --memlock="$2" setpriv --bounding-set=-ipc_lock bash "$(dirname "$0")/rank.sh" >"$log" 2>&1 &
  await "$log" Channel
  record "$1" check --symptom init-hang --pid $!
  kill $!
}

roce() {
  local i port=/sys/class/infiniband/rxe0/ports/1
  modprobe -a veth crc32_generic rdma_rxe ib_uverbs
  ip link add e0 type veth peer name e1
  for i in 0 1; do
    ip addr add 192.0.2.$((i + 1))/24 dev e$i
    ip link set e$i up
    rdma link add rxe$i type rxe netdev e$i
  done
  await $port/state ACTIVE
  await $port/gids/1 ffff
  record healthy-node check
  stuck_rank healthy unlimited
  stuck_rank right-gid unlimited NCCL_IB_GID_INDEX=1
  stuck_rank empty-gid unlimited NCCL_IB_GID_INDEX=3
  # A link-local GID is wrong only where peers lie behind a router.
  ip route add 198.51.100.0/24 via 192.0.2.254 dev e0
  stuck_rank link-local-gid unlimited NCCL_IB_GID_INDEX=0
  stuck_rank memlock 65536

  record counters-before probe counters
  ip link set e1 down
  await $port/state DOWN
  record counters-after probe counters
  stuck_rank no-carrier unlimited
  ip link set e0 down
  await $port/phys_state Disabled
  stuck_rank disabled unlimited
}

kernel() {
  local change xid='NVRM: Xid (PCI:0000:03:00): 79, pid=0, GPU has fallen off the bus.'
  echo "<3>$xid" >/dev/kmsg
  record xid-from-a-process probe kernel
  # The kernel marks what a process writes. A firewall rule's log prefix is in its own voice, as a driver's line is.
  modprobe -a nf_tables nft_log nf_log_syslog
  nft "add table ip lab; add chain ip lab out { type filter hook output priority 0; }; add rule ip lab out udp dport 9 log prefix \"$xid \""
  echo >/dev/udp/127.0.0.1/9
  for change in down up; do
    nft "flush chain ip lab out; add rule ip lab out udp dport 9 log prefix \"mlx5_core 0000:04:00.0 e0: Link $change \""
    echo >/dev/udp/127.0.0.1/9
  done
  record xid probe kernel
  echo 1 >/proc/sys/kernel/dmesg_restrict
  record xid-as-user probe kernel "${as_nobody[@]}"
}

# shellcheck source=testdata/lab/qemu/storage.sh
. "$(dirname "$0")/storage.sh"

ip link set lo up
areas=${AREAS:-pcie,roce,kernel}
for area in ${areas//,/ }; do "$area"; done
