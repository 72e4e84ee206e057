#!/bin/bash
# Runs inside the guest. Each scenario injects a fault, and leaves what unstick says in /out/SCENARIO.
set -eu
grep -qw "SCRIPT=$0" /proc/cmdline || { echo "This changes devices and the kernel log. Start it with run.sh." >&2; exit 2; }
install "$UNSTICK" /run/unstick
as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# record SCENARIO COMMAND...   An emulated CPU on a busy host can miss a probe's time limit, which earns another try.
record() {
  for _ in 1 2 3; do
    "${@:2}" >"/out/$1" || true
    grep -qE 'timed.out|deadline exceeded' "/out/$1" || break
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
  local devices=/sys/bus/pci/devices awake
  local power=$devices/0000:80:00.0/power
  record acs-on probe pcie
  record acs-as-user probe pcie "${as_nobody[@]}"
  record acs-in-container probe pcie setpriv --bounding-set=-sys_admin

  setpci -s 0000:00:02.0 ECAP_ACS+0x6.w=0000
  # A group's type can change while its devices have no driver. The result is what iommu=pt gives at boot.
  echo identity >$devices/0000:81:00.0/iommu_group/type
  record acs-off probe pcie

  echo auto | tee $devices/0000:8{0,1}:00.0/power/control >/dev/null
  await $power/runtime_status suspended
  awake=$(<$power/runtime_active_time)
  record asleep probe pcie
  echo $(($(<$power/runtime_active_time) - awake)) >/out/woken
}

areas=${AREAS:-pcie}
for area in ${areas//,/ }; do "$area"; done
