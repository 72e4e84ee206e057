# shellcheck shell=bash
# Faults that no one node can settle, and their healthy look-alikes.

# Node b was never given its ranks.
missing-node() { eth0; start a 0 4 0; start a 1 4 1; hang; }

world-size-by-node() { eth0; start a 0 2 0; per_node=1 start b 1 3 0; hang; }

# Node b is told to take its storage port. It reaches the root, and the root has no route back.
wrong-interface-one-node() {
  eth0
  stub b eth1 192.168.9.2/24
  start a 0 2 0 NCCL_SOCKET_IFNAME=eth0 LD_PRELOAD=/run/bin/verbs/linger.so
  start b 1 2 0 NCCL_SOCKET_IFNAME=eth1
  hang
}

# The nodes share IPv4, but b takes an IPv6 address.
mixed-families() {
  eth0
  address b eth0 fd00::2/64
  start a 0 2 0 LD_PRELOAD=/run/bin/verbs/linger.so
  start b 1 2 0 NCCL_SOCKET_FAMILY=AF_INET6
  hang
}

# A router joins two subnets.
routed() {
  local n i=0
  sysctl -qw net.ipv4.ip_forward=1
  for n in a b; do
    ip link add gw-$n up type veth peer name eth0 netns $n
    ip addr add 10.0.$((++i)).254/24 dev gw-$n
    address $n eth0 10.0.$i.1/24
    ip -n $n route add 10.0.0.0/16 via 10.0.$i.254
  done
}

healthy-routed() { routed; pair LAB_LOOP=1; running; }

# Neither node has a rule: the router drops the calls.
firewall-between() {
  routed
  nft 'add table inet f; add chain inet f forward { type filter hook forward priority 0; }; add rule inet f forward iifname gw-b oifname gw-a meta l4proto tcp drop'
  pair; hang
}

no-route-back() { routed; ip -n a route del 10.0.0.0/16; pair; hang; }

# The ends of one wire differ in name and MTU. TCP agrees on the smaller segment.
healthy-unlike() {
  ip -n a link add eth0 mtu 9000 type veth peer name ens5 mtu 1500 netns b
  address a eth0 10.0.0.1/24
  address b ens5 10.0.0.2/24
  quad LAB_LOOP=1
  running
}

mixed_transports() {
  if [ "$LAB_QUIET" = 1 ]; then sleep 6; else await 30 warned 'wrong (socket )?type' 1; fi
}

ib-disabled-on-one() { eth0; adapter 0 InfiniBand; with_verbs a 0; with_verbs b 1 NCCL_IB_DISABLE=1; mixed_transports; }

ib-no-device-on-one() { eth0; adapter 0 InfiniBand; rm -r /run/nodes/a/dev/infiniband; verbs_pair; mixed_transports; }

# Node a is told to take its InfiniBand port, and b its RoCE port.
ib-against-roce() {
  eth0
  adapter 0 InfiniBand
  adapter 1 Ethernet
  with_verbs a 0 NCCL_IB_HCA=mlx5_0
  with_verbs b 1 NCCL_IB_HCA=mlx5_1
  sleep 8
}
