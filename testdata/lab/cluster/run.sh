#!/bin/bash
# run.sh SCENARIO VERSION OUTDIR COMMAND
#
# Brings about a scenario of the NCCL lab on node-a and node-b, then runs COMMAND once on a login node. Needs root.
# From there "ssh node-a" works. Every node shares the home folder, /run/home, where COMMAND starts.
# OUTDIR gets login.out, login.err and login.exit, the ranks' logs, "harmed" if a rank or the Slurm job changed state,
# and "left" if a process or a file stayed behind. The NCCL lab's options apply, and these:
#
#   LAB_BINARY=FILE     is installed on login as unstick
#   LAB_INSTALLED=1     and on the nodes too
#   LAB_SLURM=1         Slurm runs a job, $JOB. The ranks carry its id, and its output file has their logs.
#   LAB_UNREACHABLE=N   node-N drops all that login sends. With c, it is a third node without ranks.
#   LAB_USER=ada LAB_AS=ada   the job and COMMAND belong to a user who is not root. So can bob.
#   LAB_KUBECTL=FILE    is installed on login as kubectl. As root, it can call: on-node node-a COMMAND...
#   LAB_PREPARE=SCRIPT  root runs it on node-a and node-b before COMMAND, such as to remount /tmp
here=$(dirname "$(realpath "$0")")
[ $# = 4 ] || { sed -n '2,15s/^# \?//p' "$0" >&2; exit 2; }
LAB_EXTENSION=$here/login.sh exec "$here/../nccl/run.sh" "$@"
