#!/bin/bash
# run.sh SCENARIO COMMAND
#
# Brings about one scenario with PyTorch on a real GPU, then runs COMMAND beside rank 0, with its --pid in $ON.
# Needs root, one GPU and "ip".
# Two nodes are two sets of namespaces that share the GPU, joined by a veth pair. NCCL tells them apart by host name.
here=$(dirname "$(realpath "$0")")
if [ $$ != 1 ]; then
  [ $# = 2 ] || { sed -n '2,6s/^# \?//p' "$0" >&2; exit 2; }
  exec unshare --net --uts --mount --pid --fork --mount-proc --kill-child bash "$here/run.sh" "$@"
fi
mount -t sysfs sysfs /sys # for this namespace's interfaces
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs lab /mnt && cd /mnt || exit 2
hostname node-a
ip link set lo up
export MASTER_PORT=29500 LOCAL_RANK=0 LOCAL_WORLD_SIZE=1 NCCL_DEBUG=INFO
job=(python3 "$here/job.py" --ready /mnt/ready)
before=() # what starts rank 0

started() {
  for _ in $(seq 300); do
    [ -e ready ] && sleep 2 && return
    sleep 0.2
  done
  tail ./*.log >&2
  exit 2
}

one_node() {
  MASTER_ADDR=127.0.0.1 RANK=0 WORLD_SIZE=1 "${before[@]}" "${job[@]}" "$@" >rank0.log 2>&1 &
  rank=$!
  started
}

two_nodes() {
  export MASTER_ADDR=192.0.2.1 WORLD_SIZE=2
  unshare --net --uts sleep infinity &
  local other=$!
  sleep 0.2
  ip link add type veth
  ip link set veth1 netns $other
  ip addr add 192.0.2.1/24 dev veth0
  ip link set veth0 up
  nsenter -t $other -n -u sh -c 'hostname node-b; ip link set lo up; ip addr add 192.0.2.2/24 dev veth1; ip link set veth1 up'
  RANK=1 nsenter -t $other -n -u "${job[@]}" "$@" >rank1.log 2>&1 &
  RANK=0 "${before[@]}" "${job[@]}" "$@" >rank0.log 2>&1 &
  rank=$!
  started
}

case $1 in
  idle) ;;
  computing) one_node --products 10 ;;
  tcp) two_nodes ;;
  tcp-quiet) unset NCCL_DEBUG; two_nodes ;;
  one-core) before=(taskset -c 0); two_nodes ;;
  forced-protocol) export NCCL_PROTO=LL; two_nodes ;;
  small-messages) export NCCL_DEBUG_SUBSYS=INIT,ENV,COLL; two_nodes --elements 256 ;;
  rank-sleeps | rank-raises | rank-broadcasts)
    export TORCH_FR_BUFFER_SIZE=200 TORCH_FR_DUMP_TEMP_FILE=/mnt/trace_ NCCL_DEBUG_SUBSYS=INIT,ENV,COLL
    two_nodes --stray "${1#rank-}" --timeout 20
    ;;
  *) echo "no scenario $1" >&2; exit 2 ;;
esac
env -i PATH="$PATH" LD_LIBRARY_PATH="$LD_LIBRARY_PATH" TERM="$TERM" LANG=C.UTF-8 ON="${rank:+--pid $rank}" sh -c "$2"
