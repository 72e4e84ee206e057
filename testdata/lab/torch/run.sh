#!/bin/bash
# run.sh SCENARIO OUTDIR COMMAND
#
# Brings about one scenario in a real two-node torchrun job on Gloo, then runs COMMAND on both nodes. Needs root.
# Everything lives in private network, mount and PID namespaces, and ends with this script.
# OUTDIR gets each node's NODE.out, NODE.err and NODE.exit, and the job's output in logs/.
# shellcheck source-path=SCRIPTDIR
here=$(dirname "$(realpath "$0")")
if [ $$ != 1 ]; then
  [ $# = 3 ] || { sed -n '2,6s/^# \?//p' "$0" >&2; exit 2; }
  torch=$("$here/build.sh") || exit 2
  exec env -i PATH="$torch/bin:$PATH" OMP_NUM_THREADS=1 unshare --net --mount --pid --fork --mount-proc --kill-child bash "$here/run.sh" "$@"
fi
scenario=$1 out=$(realpath -m "$2") command=$3
mkdir -p "$out/logs"
mount -t tmpfs lab /run || exit 2
mkdir -p /run/{netns,lab}
declare -A node_pid agent_pid

await() { # await SECONDS COMMAND...: until it succeeds, or else the scenario has failed
  local end=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < end)) || { echo "lab: gave up waiting for: $*" >&2; tail "$out"/logs/* >&2; exit 3; }
    sleep .3
  done
}

enter() { # enter NODE COMMAND...
  nsenter -t "${node_pid[$1]}" --net --mount --uts --pid="/proc/${node_pid[$1]}/ns/pid_for_children" "${@:2}"
}

boot() { # boot NODE ADDRESS
  local me=/run/lab/$1
  mkdir "$me"
  printf '127.0.0.1 localhost\n192.0.2.1 node-a\n192.0.2.2 node-b\n' >"$me/hosts"
  echo 'hosts: files' >"$me/nsswitch.conf"
  ip -n "$1" addr add "$2/24" dev eth0
  ip -n "$1" link set eth0 up
  ip -n "$1" link set lo up
  # OpenMP registers itself in /dev/shm by PID, and PIDs repeat from node to node.
  ip netns exec "$1" unshare --uts --pid --fork --mount-proc sh -ec "hostname node-$1
    mount -t tmpfs shm /dev/shm
    for file in hosts nsswitch.conf; do mount --bind $me/\$file /etc/\$file; done
    touch $me/up; exec sleep infinity" &
  node_pid[$1]=$!
  await 10 test -e "$me/up"
}

launch() { # launch NODE [OPTION...]: later options win
  local rank=0
  [ "$1" = a ] || rank=1
  enter "$1" torchrun --nnodes 2 --node-rank $rank --master-addr node-a --master-port 29500 \
    --rdzv-conf "timeout=$patience" "${@:2}" "$here/${program:-train.py}" >"$out/logs/$1.log" 2>&1 &
  agent_pid[$1]=$!
}

logged() { grep -qE "$2" "$out/logs/$1.log"; }

ended() { ! kill -0 "${agent_pid[$1]}" 2>/dev/null; }

is_old() { # is_old NODE NAME: unstick gives nodes 20 s to meet
  enter "$1" pgrep --older 22 -x "$2" >/dev/null
}

examine() { # examine NODE...
  local n
  for n; do
    enter "$n" env -i PATH="$PATH" timeout -k 1 20 sh -c "$command" </dev/null >"$out/$n.out" 2>"$out/$n.err"
    echo $? >"$out/$n.exit"
  done
}

. "$here/scenarios.sh"
declare -F "$scenario" >/dev/null || { echo "no scenario $scenario" >&2; exit 2; }
ip netns add a
ip netns add b
ip -n a link add eth0 type veth peer name eth0 netns b
boot a 192.0.2.1
boot b 192.0.2.2
"$scenario"
