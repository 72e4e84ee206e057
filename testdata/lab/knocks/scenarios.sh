# shellcheck shell=bash
# An extension of the NCCL lab.

# One hang that gives every probe something to do: RAS to ask, a master's name to look up, and both kinds of firewall.
every-probe() {
  local n
  for n in a b; do
    echo nameserver 127.0.0.53 >/run/nodes/$n/etc/resolv.conf
    enter $n iptables-legacy -A INPUT -p tcp --dport 9 -j DROP
    enter $n nft 'add table inet f; add chain inet f input { type filter hook input priority 0; }; add rule inet f input tcp dport { 7, 9 } drop'
  done
  rank-behind MASTER_ADDR=master.example MASTER_PORT=29500
}
