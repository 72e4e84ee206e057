# shellcheck shell=bash
# Links between the nodes. Every one is a veth.

stubs=0

address() { # address NODE NAME ADDRESS; a node's name resolves to its first
  local flags=()
  [[ $3 != *:* ]] || flags=(nodad)
  ip -n "$1" addr add "$3" dev "$2" "${flags[@]}"
  ip -n "$1" link set "$2" up
  grep -q "node-$1" /run/nodes/a/etc/hosts || echo "${3%/*} node-$1" | tee -a /run/nodes/*/etc/hosts >/dev/null
}

wire() { # wire NAME ADDRESS_A ADDRESS_B
  ip -n a link add "$1" type veth peer name "$1" netns b
  address a "$1" "$2"
  address b "$1" "$3"
}

eth0() { wire eth0 10.0.0.1/24 10.0.0.2/24; }

# A packet must be dropped in the middle of the path. On the sender's own link that gives an error, not a hang.
switched() { # switched NAME ADDRESS_A ADDRESS_B NODE_MTU PATH_MTU
  local n port
  ip link add up-a mtu "$5" type veth peer name up-b mtu "$5"
  for n in a b; do
    ip link add sw-$n up type bridge
    ip link add to-$n mtu "$4" type veth peer name "$1" mtu "$4" netns $n
    for port in to-$n up-$n; do ip link set "$port" master sw-$n up; done
    ip -n $n link set "$1" gso_max_segs 1
  done
  address a "$1" "$2"
  address b "$1" "$3"
}

stub() { # stub NODE NAME [ADDRESS]: a running interface that leads nowhere
  ip -n "$1" link add "$2" type veth peer name "$1-$((++stubs))" netns 1
  ip link set "$1-$stubs" addrgenmode none up
  [ -z "$3" ] || ip -n "$1" addr add "$3" dev "$2"
  ip -n "$1" link set "$2" up
}

bridged() { # bridged NODE NAME ADDRESS: a container bridge with one container on it
  local port=veth$((stubs + 1))c4e7a
  ip -n "$1" link add "$2" up type bridge
  ip -n "$1" addr add "$3" dev "$2"
  stub "$1" $port
  ip -n "$1" link set $port master "$2"
  ip -n "$1" addr flush dev $port
}

block() { # block NODE VERDICT: new TCP connections that come in on eth0
  enter "$1" nft "add table inet filter; add chain inet filter input { type filter hook input priority 0; };
    add rule inet filter input ct state established,related accept;
    add rule inet filter input iifname eth0 meta l4proto tcp counter $2"
}
