#!/bin/bash
# run.sh SCENARIO VERSION OUTDIR COMMAND
#
# Brings about a scenario of the NCCL lab, crowds node-a, and runs COMMAND on both nodes. Needs root.
# The crowd is 10,000 processes, 100,000 TCP sockets, 2,000 interfaces, 5,000 mounts and 20,000 firewall rules.
# The NCCL lab's options apply, and these:
#
#   LAB_PERCENT=N      the crowd has that share of its size
#   LAB_CROWD=job      the processes are the data loaders of node-a's ranks, and the sockets are the ranks' own
#   LAB_RULES='B S'    the backend and the shape of the rules, as rules.sh takes them (nft chains)
#
# With "-" as COMMAND it prints node-a's PID in the lab instead, and stays until standard input closes.
here=$(dirname "$(realpath "$0")")
[ $# = 4 ] || { sed -n '2,12s/^# \?//p' "$0" >&2; exit 2; }
LAB_EXTENSION=$here/node.sh exec "$here/../nccl/run.sh" "$@"
