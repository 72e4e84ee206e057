# shellcheck shell=bash
# A scenario is a function that returns once its fault shows. expected.tsv has the right answers.

healthy() { eth0; quad LAB_LOOP=1; running; }

# With cuMem, as on real GPUs, transports connect at the first collective.
lazy-healthy() { export LAB_CUMEM=1; healthy; }

# All that the faults below have, where it does no harm: container bridges, a port without a cable, a strict firewall.
healthy-cluttered() {
  local n
  for n in a b; do
    bridged $n docker0 172.17.0.1/16
    bridged $n br-5f2c1a 172.18.0.1/16
    stub $n eno2 192.168.7.1/24
    ip link set "$n-${stubs:?}" down
    enter $n nft 'add table inet f; add chain inet f input { type filter hook input priority 0; policy drop; };
      add rule inet f input ct state established,related accept; add rule inet f input iif lo accept;
      add rule inet f input ip saddr 10.0.0.0/24 accept'
  done
  eth0
  pair LAB_LOOP=1 NCCL_SOCKET_IFNAME=eth
  running
}

# One node needs no network, so loopback is a good choice.
healthy-loopback() {
  eth0
  per_node=2 start a 0 2 0 NCCL_SOCKET_IFNAME=lo
  per_node=2 start a 1 2 1 NCCL_SOCKET_IFNAME=lo
  running
}

healthy-jumbo() { switched eth0 10.0.0.1/24 10.0.0.2/24 9000 9000; quad LAB_LOOP=1; running; }

missing-rank() { eth0; start a 0 4 0; start a 1 4 1; start b 2 4 0; hang; }

# The firewall is innocent, and so is the bridge that NCCL was told to avoid.
missing-rank-cluttered() {
  local n
  for n in a b; do
    bridged $n br-5f2c1a 172.18.0.1/16
    enter $n iptables-nft -A INPUT -s 10.0.0.0/24 -j ACCEPT
    enter $n iptables-nft -A INPUT -i lo -j ACCEPT
    enter $n iptables-nft -P INPUT DROP
  done
  export NCCL_SOCKET_IFNAME=^br-,lo,veth
  missing-rank
}

# A bridge made before eth0 wins the default choice, and has the same address on both nodes.
wrong-interface-same-address() {
  bridged a br-5f2c1a 172.18.0.1/16
  bridged b br-5f2c1a 172.18.0.1/16
  eth0; pair; hang
}

# Node a takes its management port. Node b's calls to it go to a gateway that never answers.
wrong-interface-silent() {
  stub a eno1 192.168.7.1/24
  eth0
  stub b eno1 192.168.9.2/24
  ip -n b neigh add 192.168.9.1 lladdr 02:00:00:00:00:01 dev eno1
  ip -n b route add default via 192.168.9.1
  pair; hang
}

wrong-interface-loopback() { eth0; pair NCCL_SOCKET_IFNAME=lo; hang; }

# The same from a file, which the environment does not show.
wrong-interface-conf() { echo NCCL_SOCKET_IFNAME=lo >/run/lab/nccl.conf; eth0; pair NCCL_CONF_FILE=/run/lab/nccl.conf; hang; }

# Bootstrap works on eth0. The data path also uses eth1, which is not connected.
second-interface-dead() {
  eth0
  stub a eth1 10.1.0.1/24
  stub b eth1 10.1.0.2/24
  pair
  await 30 sh -c 'ip -n a neigh | grep -q 10.1.0.2 && ip -n b neigh | grep -q 10.1.0.1'
  sleep 4
}

# Rank 1 waits for the id that rank 0 failed to make, and has not called NCCL yet.
no-interface() { eth0; pair NCCL_SOCKET_IFNAME=ib0; await 20 said ncclGetUniqueId 1; }

# The nodes share a subnet but no wire.
no-route() { stub a eth0 10.0.0.1/24; stub b eth0 10.0.0.2/24; pair; hang; }

firewall-drop() { eth0; block a drop; block b drop; pair; hang; }
firewall-one-way() { eth0; block b drop; pair; hang; }
firewall-reset() { eth0; block a 'reject with tcp reset'; pair; hang; }
firewall-ipv6() { wire eth0 fd00::1/64 fd00::2/64; block a drop; pair; hang; }

# Bootstrap works on eth0. The data path also uses eth1, where every connection is reset.
firewall-second-interface() {
  eth0
  wire eth1 10.1.0.1/24 10.1.0.2/24
  enter a iptables-nft -A INPUT -i eth1 -p tcp --syn -j REJECT --reject-with tcp-reset
  enter b iptables-nft -A INPUT -i eth1 -p tcp --syn -j REJECT --reject-with tcp-reset
  pair; hang
}

# Only ssh and the rendezvous port are open.
firewall-legacy-policy() {
  eth0
  enter a iptables-legacy -A INPUT -i lo -j ACCEPT
  enter a iptables-legacy -A INPUT -m state --state ESTABLISHED,RELATED -j ACCEPT
  enter a iptables-legacy -A INPUT -p tcp -m multiport --dports 22,29500 -j ACCEPT
  enter a iptables-legacy -P INPUT DROP
  pair; hang
}

firewall-outgoing() { eth0; enter b iptables-nft -A OUTPUT -o eth0 -p tcp --dport 1024:65535 -j DROP; pair; hang; }

# Both nodes say 9000, and the link between their switches passes 1500.
mtu-mismatch() { switched eth0 10.0.0.1/24 10.0.0.2/24 9000 1500; quad; await 40 resending; }

interface-down() { eth0; quad; running; ip -n b link set eth0 down; sleep 2; }

rank-stopped() { eth0; quad; running; signal STOP 3; sleep 6; } # RAS takes five seconds to notice
rank-killed() { eth0; quad; running; signal KILL 2; sleep 1; }

# Rank 3 stops after three all-reduces, and the others launch five.
rank-behind() {
  eth0
  start a 0 4 0 LAB_OPS=5 "$@"; start a 1 4 1 LAB_OPS=5 "$@"; start b 2 4 0 LAB_OPS=5 "$@"; start b 3 4 1 "$@"
  running
  sleep 1
}

# Another program listens on RAS's port: beside the ranks, alone, or while they listen elsewhere.
stranger() {
  local n
  for n in a b; do
    enter $n nc -dlk 127.0.0.1 28028 >/dev/null &
    await 10 sh -c "ip netns exec $n ss -Hltn | grep -q :28028"
  done
}
ras-port-shared() { stranger; rank-behind; }
ras-port-taken() { stranger; rank-behind NCCL_RAS_ENABLE=0; }
ras-port-moved() { stranger; rank-behind NCCL_RAS_ADDR=localhost:28999; }

# Node a's logs are on a FUSE mount whose daemon has stopped.
log-mount-hung() {
  mkdir -m 777 /run/lab/{store,mount}
  enter a bindfs -f /run/lab/store /run/lab/mount &
  await 10 enter a mountpoint -q /run/lab/mount
  eth0
  log_dir=/run/lab/mount start a 0 4 0
  start b 2 4 0
  hang
  enter a pkill -STOP bindfs
  sleep 1.5 # for the kernel's cache of attributes to expire
  examine
  enter a pkill -CONT bindfs
}

duplicate-rank() { eth0; per_node=2 start a 0 3 0; per_node=2 start a 1 3 1; start b 1 3 0; hang; }
world-size-mismatch() { export TORCHELASTIC_RUN_ID=one; eth0; per_node=2 start a 0 4 0; per_node=2 start a 1 6 1; hang; }

# Each node has two ports in one subnet. NCCL is told to take the second, and the route back leaves by the first.
shared-subnet() {
  local n
  wire eth0 10.0.0.1/24 10.0.0.2/24
  wire eth1 10.0.0.11/24 10.0.0.12/24
  for n in a b; do enter $n sysctl -qw net.ipv4.conf.all.{rp_filter,arp_ignore}=1; done
  pair NCCL_SOCKET_IFNAME=eth1
  hang
}

# The same ports do no harm when NCCL takes the first.
healthy-shared-subnet() {
  wire eth0 10.0.0.1/24 10.0.0.2/24
  wire eth1 10.0.0.11/24 10.0.0.12/24
  pair NCCL_SOCKET_IFNAME=eth0
  running
}

# No job: the node alone is checked.
idle() { eth0; sleep 1.5; }
idle-shm-full() { idle; mount -o remount,size=16m /run/nodes/a/dev/shm; head -c 15M /dev/zero >/run/nodes/a/dev/shm/left-over; }

# shellcheck source=peers.sh source-path=SCRIPTDIR
. "${here:?}/peers.sh"
