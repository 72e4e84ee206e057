#!/bin/bash
# run.sh SCENARIO VERSION OUTDIR COMMAND
#
# Brings about one scenario on the real libnccl, then runs COMMAND on both nodes at once. Needs root.
# Everything lives in private network, mount and PID namespaces, and ends with this script.
# OUTDIR gets each node's NODE.out, NODE.err and NODE.exit, the ranks' logs, and "harmed" if a rank changed state.
#
#   LAB_QUIET=1   the ranks run without NCCL_DEBUG
#   LAB_USER=U    the ranks run as U
#   LAB_AS=U      COMMAND runs as U
#   LAB_CURE=1    COMMAND prints a result as JSON, and its advice must cure the fault, if cures.tsv lists it
#   LAB_LIMIT=S   COMMAND may take S seconds (20)
# shellcheck source-path=SCRIPTDIR
here=$(dirname "$(realpath "$0")")
work=$(realpath -m "${LAB_WORK:-${XDG_CACHE_HOME:-$HOME/.cache}/unstick-lab}")
if [ $$ != 1 ]; then
  [ $# = 4 ] || { sed -n '2,12s/^# \?//p' "$0" >&2; exit 2; }
  "$here/build.sh" "$2" >&2 || exit 2
  mapfile -d '' keep < <(env -0 | grep -zE '^(PATH=|LAB_)')
  exec env -i "${keep[@]}" LAB_WORK="$work" unshare --net --mount --pid --fork --mount-proc --kill-child bash "$here/run.sh" "$@"
fi
scenario=$1 version=$2 out=$(realpath -m "$3") command=$4
mkdir -p "$out"
mount -t tmpfs lab /run || exit 2
mkdir -p /run/{netns,lab,bin,env,job,home}
chmod 777 /run/{lab,home}
touch /run/lab/settings
mount --bind "$work/programs" /run/bin
mount --bind "$work/env" /run/env
export HOME=/run/lab
export -n LAB_WORK LAB_QUIET LAB_USER LAB_AS LAB_LIMIT LAB_CURE LAB_EXTENSION
[ "$LAB_QUIET" = 1 ] || export NCCL_DEBUG=INFO

. "$here/nodes.sh"
. "$here/network.sh"
. "$here/ranks.sh"
. "$here/scenarios.sh"
. "$here/rdma.sh"
. "$here/drills.sh"
. "$here/cure.sh"

# examine runs the command from a shell that knows nothing of the job. A scenario may call it itself.
examine() {
  local n pids=() before
  before=$(ranks)
  for n in a b; do
    {
      # shellcheck disable=SC2046 # as_user prints words
      enter $n env -iC /run/home HOME=/run/home PATH="$PATH" LD_LIBRARY_PATH=/run/bin $(as_user "$LAB_AS") \
        timeout -k 1 "${LAB_LIMIT:-20}" sh -c "$command" </dev/null >"$out/$n.out" 2>"$out/$n.err"
      echo $? >"$out/$n.exit"
    } &
    pids+=($!)
  done
  wait "${pids[@]}"
  [ "$before" = "$(ranks)" ] || diff <(echo "$before") <(ranks) >"$out/harmed"
  examined=1
}

boot() { boot_nodes; }

# Another lab builds on this one by replacing boot and examine.
# shellcheck source=/dev/null
[ -z "$LAB_EXTENSION" ] || . "$LAB_EXTENSION"

declare -F "$scenario" >/dev/null || { echo "no scenario $scenario" >&2; exit 2; }
boot
"$scenario"
[ -n "$examined" ] || examine
cp /run/nodes/*/job/*.{log,err} "$out" 2>/dev/null || :
[ "$LAB_CURE" != 1 ] || cure
