#!/bin/sh
# Drains a node that is not fit to run a job. It needs jq. In slurm.conf:
#
#   Prolog=/etc/slurm/slurm-prolog-epilog.sh    before a job: it is requeued if the node fails
#   Epilog=/etc/slurm/slurm-prolog-epilog.sh    after one: finds what the job broke or left behind
#   SchedulerParameters=nohold_on_prolog_fail   or else a requeued job is held
export PATH=/usr/local/bin:/usr/bin:/bin # slurmd gives none; add the folder of your scontrol

result=$(timeout -k 5 20 unstick check --format json)
status=$?
# Only 1 is a fault. Neither 3, which is "cannot tell", nor a failure of unstick itself drains a node.
case $status in
  1) ;;
  0 | 3) exit 0 ;;
  *) logger -t unstick "the node was not checked: exit status $status"; exit 0 ;;
esac

# Beside a job, on a shared node or one whose last job is still ending, the verdict is on that job and not on the node.
# Any user can fill /dev/shm, so that must not drain a node.
reason=$(printf %s "$result" | jq -r 'select(.tree == "node") |
  first(.causes[] | select(.confidence != "possible" and .id != "host.shm")) | "\(.id): \(.summary)"')
[ -n "$reason" ] || exit 0

# For "sinfo -R". The whole result stays on the node.
scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="unstick: $reason"
umask 077
printf '%s\n' "$result" >/var/log/unstick-drain.json
exit 1
