#!/bin/bash
# run.sh SCENARIO COMMAND...
#
# Runs two ranks that stream over a veth, injects a fault, and runs COMMAND where only the first is in sight. Needs root.
# Everything lives in private network, mount and PID namespaces, and ends with this script.
set -eu
here=$(dirname "$(realpath "$0")")
[ $$ = 1 ] || exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child bash "$here/run.sh" "$@"
mount -t tmpfs lab /run
hostname node-a

ip netns add a
ip netns add b
ip -n a link add eth0 gso_max_segs 1 type veth peer name eth0 gso_max_segs 1 netns b
rank=0
for node in a b; do
  ip -n $node addr add 192.0.2.$((rank + 1))/24 dev eth0
  ip -n $node link set eth0 up
  ip -n $node link set lo up
  : >/run/$node.log
  ip netns exec $node env RANK=$rank WORLD_SIZE=2 LOCAL_RANK=0 LOCAL_WORLD_SIZE=1 \
    unshare --pid --fork --mount-proc timeout 600 python3 "$here/rank.py" 192.0.2.$((rank + 1)) 192.0.2.$((2 - rank)) >/run/$node.log 2>&1 &
  pids[rank++]=$!
done
for _ in {1..300}; do if grep -q COMPLETE /run/a.log; then break; else sleep 0.1; fi; done

# drop PERCENT   On the receiver, since a drop on the sender's own link is an error to TCP and no loss.
drop() {
  ip netns exec b nft "add table ip lab; add chain ip lab in { type filter hook input priority 0; };
    add rule ip lab in meta length > 1000 numgen inc mod 100 < $1 drop"
}

case $1 in
clean) ;;
lossy) drop 4 ;;
once-lossy)
  drop 4
  sleep 1
  ip netns exec b nft flush ruleset
  for state in down up; do ip -n b link set eth0 $state; done
  sleep 3
  ;;
flapping) while :; do for state in down up; do ip -n b link set eth0 $state && sleep 0.25; done; done & ;;
crowded) for i in {1..1000}; do echo "link add x$i up type veth peer name y$i"; done | ip -n a -batch - ;;
*) echo "no scenario $1" >&2 && exit 2 ;;
esac
sleep 1
# Without a GPU the job has to be named. It is the second process of its namespace.
nsenter -t "$(pgrep -P "${pids[0]}")" --pid --mount "${@:2}" --pid 2
