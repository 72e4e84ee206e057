# shellcheck shell=bash
# RDMA adapters for the stand-in in verbs.c, and the scenarios that use them. rdma_linux_test.go has the right answers.

port_of() { echo "/run/nodes/$1/sys/class/infiniband/mlx5_$2/ports/1"; } # port_of NODE NUMBER

adapter() { # adapter NUMBER InfiniBand|Ethernet: mlx5_NUMBER on both nodes. An Ethernet one is in 10.2.NUMBER.0/24.
  local n host=0 sys port bus=$((11 + ${adapters:-0}))
  adapters=$((bus - 10))
  [ "$2" != Ethernet ] || wire "rail$1" "10.2.$1.1/24" "10.2.$1.2/24"
  for n in a b; do
    sys=/run/nodes/$n/sys port=$(port_of $n "$1") host=$((host + 1))
    pci $sys $bus $bus mlx5_core class=0x020700 vendor=0x15b3 device=0x101b
    put "$port" link_layer="$2" state='4: ACTIVE' phys_state='5: LinkUp' rate='200 Gb/sec (4X HDR)'
    put "$port/../.." hca_type=MT4123 fw_ver=20.39.1002
    ln -sr "$sys/bus/pci/devices/0000:$bus:00.0" "$port/../../device"
    put "$port/pkeys" 0=0xffff
    put "$port/gids" {1..7}=:: 0="fe80::$bus:$host"
    if [ "$2" = Ethernet ]; then
      put "$port/gids" 1="fe80::$bus:$host" {2,3}="::ffff:10.2.$1.$host"
      put "$port/gid_attrs/types" {0,2}='IB/RoCE v1' {1,3}='RoCE v2'
      put "$port/gid_attrs/ndevs" {0..3}="rail$1"
    fi
    put "$sys/class/infiniband_verbs/uverbs$1" ibdev="mlx5_$1"
    mkdir -p /run/nodes/$n/dev/infiniband
    cp -a /dev/null "/run/nodes/$n/dev/infiniband/uverbs$1"
  done
}

with_verbs() { # with_verbs NODE RANK [VAR=VALUE...]: one of two ranks, which stays after an error as a framework's would
  start "$1" "$2" 2 0 LD_LIBRARY_PATH="/run/bin/verbs:/run/bin:/run/env/${version:?}/lib:/run/env/cxx/lib" \
    LD_PRELOAD=/run/bin/verbs/linger.so NCCL_SOCKET_IFNAME=eth0 "${@:3}"
}

verbs_pair() { with_verbs a 0 "$@"; with_verbs b 1 "$@"; }

warned() { [ "$(grep -slE "$1" /run/nodes/*/job/*.log | wc -l)" -ge "$2" ]; } # warned PATTERN N: N ranks logged it

ib-healthy() { # beside a port without a cable
  eth0
  adapter 0 InfiniBand
  adapter 1 InfiniBand
  put "$(port_of a 1)" state='1: DOWN' phys_state='2: Polling'
  put "$(port_of b 1)" state='1: DOWN' phys_state='2: Polling'
  verbs_pair LAB_LOOP=1 LAB_CUMEM=1
  running
}

roce-healthy() { eth0; adapter 0 Ethernet; adapter 1 Ethernet; verbs_pair LAB_LOOP=1 LAB_CUMEM=1; running; }

# Both nodes fall back to TCP, which costs only speed.
ib-disabled() { eth0; adapter 0 InfiniBand; verbs_pair LAB_LOOP=1 NCCL_IB_DISABLE=1; running; }

# Only b falls back, so the two cannot connect.
ib-port-down() {
  eth0
  adapter 0 InfiniBand
  put "$(port_of b 0)" state='1: DOWN' phys_state='2: Polling'
  verbs_pair
  if [ "$LAB_QUIET" = 1 ]; then await 30 said 'InitRank: [1-9]' 1; else await 30 warned 'wrong (socket )?type' 1; fi
}

ib-no-subnet-manager() {
  eth0
  adapter 0 InfiniBand
  put "$(port_of a 0)" state='2: INIT'
  put "$(port_of b 0)" state='2: INIT'
  verbs_pair NCCL_NET=IB
  await 30 said 'InitRank: [1-9]' 2
}

ib-no-device-file() {
  eth0
  adapter 0 InfiniBand
  rm -r /run/nodes/{a,b}/dev/infiniband
  verbs_pair NCCL_NET=IB
  await 30 said 'InitRank: [1-9]' 2
}

ib-memlock() { # root would have CAP_IPC_LOCK
  eth0
  adapter 0 InfiniBand
  ulimit -l 64
  LAB_USER=nobody verbs_pair
  await 30 warned 'ibv_reg_mr.* failed' 2
}

# mlx5_1 also stands for mlx5_10, which is RoCE. Both nodes pair their ports alike, so the job runs.
ib-hca-prefix() {
  eth0
  adapter 10 Ethernet
  adapter 1 InfiniBand
  verbs_pair NCCL_IB_HCA=mlx5_1 LAB_LOOP=1 LAB_CUMEM=1
  running
}

roce-empty-gid() { eth0; adapter 0 Ethernet; verbs_pair NCCL_IB_GID_INDEX=5; await 30 warned 'ibv_modify_qp failed' 2; }

roce-link-local-gid() { eth0; adapter 0 Ethernet; verbs_pair NCCL_IB_GID_INDEX=0 LAB_CUMEM=1; await 30 warned 'Got completion' 2; }

# The nodes list their rails in opposite orders, as they do when their GPUs differ.
roce-cross-rail() {
  eth0
  adapter 0 Ethernet
  adapter 1 Ethernet
  put "$(port_of b 0)/gids" {2,3}=::ffff:10.2.1.2
  put "$(port_of b 0)/gid_attrs/ndevs" {0..3}=rail1
  put "$(port_of b 1)/gids" {2,3}=::ffff:10.2.0.2
  put "$(port_of b 1)/gid_attrs/ndevs" {0..3}=rail0
  verbs_pair NCCL_IB_MQP_RETRY_CNT=0 # or NCCL tries in silence for a minute
  await 30 warned 'ibv_modify_qp failed' 2
}

# The adapter shares no PCIe switch with the GPU, so NCCL uses GPUDirect RDMA only when told to.
ib-far() {
  local n
  eth0
  adapter 0 InfiniBand
  for n in a b; do put /run/nodes/$n/sys/module/nvidia_peermem version=570.172.08; done
  verbs_pair LAB_LOOP=1 NCCL_DEBUG_SUBSYS=INIT,ENV,NET,GRAPH "$@"
  running
}
ib-gpudirect() { ib-far NCCL_NET_GDR_LEVEL=PHB; }
ib-forced-protocol() { ib-far NCCL_NET_GDR_LEVEL=PHB NCCL_PROTO=LL; }
ib-no-peermem() { eth0; adapter 0 InfiniBand; verbs_pair LAB_LOOP=1 NCCL_DEBUG_SUBSYS=INIT,ENV,NET; running; }
