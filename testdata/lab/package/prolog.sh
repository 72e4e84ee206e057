# shellcheck shell=bash source-path=SCRIPTDIR
# Extends the cluster lab with the example's prolog and epilog, configured as its comment says. For each job, "story" gets
# what unstick exited with, and what became of the job and the node.

LAB_SLURM=1
example=$(dirname "${BASH_SOURCE[0]}")/../../../docs/examples/slurm-prolog-epilog.sh
. "$(dirname "${BASH_SOURCE[0]}")/../cluster/login.sh"

eval "plain_$(declare -f start_slurm)"
start_slurm() {
  local n
  cp "$example" /etc/slurm
  grep -oP '^# +\K(Prolog|Epilog)=\S+' "$example" >>/etc/slurm/slurm.conf
  sed -i "/^SchedulerParameters=/s/$/,$(grep -oP '^# +SchedulerParameters=\K\S+' "$example")/" /etc/slurm/slurm.conf
  cp -rL "${LAB_NVML:?the folder of a stand-in NVML that can fail}" /run/lab/sick
  for n in a b; do
    enter $n mount -t tmpfs none /var/log
    install_on $n real <"$LAB_BINARY"
    # The lab's slurmd is outside its node's network, and the stand-in NVML outside the loader's path.
    install_on $n unstick <<'END'
#!/bin/sh
export LD_LIBRARY_PATH=/run/bin
[ ! -e /run/lab/broken ] || export LD_LIBRARY_PATH=/run/lab/sick NVML_FAULT=reset
nsenter --net=/proc/1/ns/net real "$@" $(cat /run/lab/flags)
status=$?
echo "${SLURM_SCRIPT_CONTEXT%_slurmd}=$status" >>/run/lab/statuses
exit $status
END
  done
  plain_start_slurm
}

node_is() { enter login sinfo -hn "node-$1" -o '%T %E' | grep -E "$2"; }
job_is() { enter login squeue -hj "$1" -t all -o '%T %r' | grep -E "$2"; }

try_job() { # try_job TITLE NODE STATE COMMAND: runs a job until it is in that state, and the node at rest
  local job
  : >/run/lab/statuses
  await 60 node_is "$2" ^idle >/dev/null
  job=$(enter login env -iC /run/home PATH=/usr/bin sbatch --parsable -w "node-$2" --wrap "$4")
  await 60 grep -q epilog /run/lab/statuses
  await 60 job_is "$job" "$3" >/dev/null
  await 60 node_is "$2" '^(idle|drained)' >/dev/null
  echo "$1: $(xargs </run/lab/statuses), $(job_is "$job" . | sed 's/JobHeld.*/held/; s/ [A-Z].*//'), $(node_is "$2" .)" >>"${out:?}/story"
  enter login scancel -Q "$job"
}

prolog-and-epilog() {
  eth0
  : >/run/lab/flags
  try_job healthy a COMPLETED true

  echo --timeout 1ns >/run/lab/flags
  try_job "no answer in time" a COMPLETED true
  : >/run/lab/flags

  mount -o remount,size=16m /run/nodes/a/dev/shm
  try_job "the job fills /dev/shm" a COMPLETED 'head -c 15M /dev/zero >/dev/shm/left-over'
  rm /run/nodes/a/dev/shm/left-over
  mount -o remount,size=1g /run/nodes/a/dev/shm

  try_job "a GPU fails under the job" a COMPLETED 'touch /run/lab/broken'
  enter login scontrol update NodeName=node-a State=RESUME
  try_job "resumed as it is" a PENDING true
  enter a cat /var/log/unstick-drain.json >"$out/drain.json"
  rm /run/lab/broken

  start a 0 4 0; start a 1 4 1; start b 2 4 0; hang
  try_job "another job hangs" b COMPLETED true
  # shellcheck disable=SC2034 # the NCCL lab reads it
  examined=1
}
