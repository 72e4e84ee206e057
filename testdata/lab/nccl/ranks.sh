# shellcheck shell=bash
# Starting ranks, and waiting for them to get somewhere.

started=0
launches=() # as commands, for restart

start() { # start NODE RANK WORLD GPU [VAR=VALUE...]; a node has half the ranks unless per_node is set
  local n=$1 rank=$2 world=$3 gpu=$4
  launches+=("per_node=$per_node LAB_USER=$LAB_USER start ${*@Q}")
  shift 4
  # A new veth takes up to a second to be RUNNING, and recent releases skip it until then.
  ((started++)) || sleep 1.5
  # shellcheck disable=SC2016,SC2046 # the inner shell expands these, and as_user prints words
  enter "$n" env -C /run/job LD_LIBRARY_PATH="/run/bin:/run/env/${version:?}/lib:/run/env/cxx/lib" PATH="/run/bin:$PATH" \
    RANK="$rank" WORLD_SIZE="$world" LOCAL_RANK="$gpu" LOCAL_WORLD_SIZE="${per_node:-$((world / 2))}" LAB_HOLD=900 "$@" $(as_user "$LAB_USER") \
    sh -c '. /run/lab/settings; exec nice rank "$@" "${LAB_ID:-/run/lab/id}" >"$0.log" 2>"$0.err"' "${log_dir:-.}/node-$n.rank$rank" "$rank" "$world" "$gpu" 2>/dev/null &
}

pair() { start a 0 2 0 "$@"; start b 1 2 0 "$@"; }
quad() { start a 0 4 0 "$@"; start a 1 4 1 "$@"; start b 2 4 0 "$@"; start b 3 4 1 "$@"; }

gone() { [ -z "$(ranks)" ]; }

restart() { # every rank as it was first started, and then with what /run/lab/settings says
  local n launch again=("${launches[@]}")
  for n in a b; do enter $n pkill -KILL -x rank; done
  await 10 gone
  rm -f /run/lab/id /run/nodes/*/job/*.{log,err}
  for launch in "${again[@]}"; do eval "$launch"; done
  started=${#again[@]}
}

ranks() { # a line for each live rank: NODE RANK PID running|stopped
  local n
  for n in a b; do
    enter $n ps -C rank -o state=,pid=,args= | awk -v n=$n '$1 != "Z" { print n, $4, $2, ($1 ~ /[Tt]/ ? "stopped" : "running") }'
  done
}

signal() { # signal NAME RANK
  local n rank pid _
  ranks | while read -r n rank pid _; do [ "$rank" != "$2" ] || enter "$n" kill "-$1" "$pid"; done
}

said() { [ "$(grep -slE "$1" /run/nodes/*/job/*.err | wc -l)" -ge "$2" ]; } # said PATTERN N: N ranks wrote it to stderr

listening() {
  local n pid _
  ranks | while read -r n _ pid _; do enter "$n" ss -Hltnp | grep -q "pid=$pid," || exit; done
}

resending() { enter a ss -Hti | grep -q 'backoff:[5-9]' && enter b ss -Hti | grep -q 'backoff:[5-9]'; }

running() { await 60 said 'AllReduce: 0' "$started"; }

hang() { # until every rank has waited in bootstrap for a few seconds
  sleep .5
  await 30 listening
  sleep 4
}
