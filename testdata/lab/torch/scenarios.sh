# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh sets out
# Each scenario examines the job while it hangs, then waits for the error that its log is to end with.

# The seconds after which torchrun gives up. They must outlast the examination.
# shellcheck disable=SC2034 # run.sh reads it
patience=35

healthy() {
  launch a
  launch b
  await 120 logged b 'has started'
  examine a b
}

# The static backend fails at once. The c10d backend takes the other listener for its master, and waits.
port-in-use() {
  enter a nc -dlk 29500 >/dev/null &
  await 10 enter a sh -c 'ss -Hltn sport = 29500 | grep -q .'
  launch a --rdzv-backend c10d --rdzv-endpoint node-a:29500
  await 120 is_old a pt_elastic
  examine a
  launch a
  await 120 ended a
}

bad-name() {
  launch b --master-addr node-z
  await 120 is_old b pt_elastic
  examine b
  await 120 logged b 'has timed out'
}

name-on-loopback() {
  printf '127.0.0.1 localhost\n127.0.1.1 node-a\n192.0.2.2 node-b\n' >/run/lab/a/hosts
  printf '127.0.0.1 localhost\n192.0.2.1 node-a\n127.0.1.1 node-b\n' >/run/lab/b/hosts
  launch a
  launch b
  # Of two ranks, one calls and fails at once, and the other waits to be called.
  await 120 grep -rq connectFullMesh "$out/logs"
  local waiter=a
  ! logged a connectFullMesh || waiter=b
  await 60 is_old $waiter 'python.*'
  examine $waiter
  for file in out err exit; do mv "$out/$waiter.$file" "$out/waiter.$file"; done
}

master-absent() {
  launch b
  await 120 is_old b pt_elastic
  examine b
  await 120 logged b 'has timed out'
}

port-dropped() {
  enter a nft 'add table inet filter; add chain inet filter input { type filter hook input priority 0; };
    add rule inet filter input iifname eth0 tcp dport 29500 counter drop'
  launch a
  launch b
  await 120 is_old b pt_elastic
  examine a b
  await 120 logged a 'clients joined'
  await 120 logged b 'has timed out'
}

missing-node() {
  launch a --nnodes 3
  launch b --nnodes 3
  await 120 is_old b pt_elastic
  examine a b
  await 120 ended a
  await 120 ended b
}

wrong-gloo-interface() {
  touch /run/lab/hold
  launch a
  GLOO_SOCKET_IFNAME=eth7 launch b
  await 120 test -e /run/lab/imported-1
  await 60 is_old b 'python.*'
  examine b
  rm /run/lab/hold
  await 120 ended b
}

every_rank_has() { [ "$(find /run/lab -name "$1-*" | wc -l)" = 4 ]; }

# in_groups FAULT: four ranks in three process groups. It leaves their flight recorders in pickle/ and json/, and
# what py-spy says of them in stacks/.
in_groups() {
  local n rank
  mkdir "$out"/{pickle,json,stacks}
  for n in a b; do
    program=groups.py FAULT=$1 DUMPS=$out TORCH_FR_BUFFER_SIZE=16 launch $n --nproc-per-node 2
  done
  await 120 every_rank_has training
  sleep 1
  touch /run/lab/dump
  for rank in 0 1 2 3; do
    n=a
    ((rank < 2)) || n=b
    enter $n py-spy dump --pid "$(</run/lab/pid-$rank)" >"$out/stacks/rank$rank.txt"
  done
  await 20 every_rank_has dumped
  [ "$1" = none ] || await 60 grep -rq 'Timed out waiting' "$out/logs"
}

groups-healthy() { in_groups none; }

# Rank 3 stalls. Rank 2 waits for it in their pair, so the default group misses both.
groups-stall() { in_groups stall; }

# Rank 3 takes the default group before its pair, and rank 2 its pair before the default group.
groups-deadlock() { in_groups deadlock; }
