#!/bin/bash
# Stands for a rank that is stuck while it connects: it has the first adapter open, and logs what NCCL would.
exec 3<>/dev/infiniband/uverbs0
say() { echo "$HOSTNAME:$$:$$ [0] NCCL INFO $*"; }
say "NCCL version 2.22.3+cuda12.6"
say "Using network IB"
say "ncclCommInitRank comm 0x5600 rank $RANK nranks $WORLD_SIZE cudaDev 0 nvmlDev 0 busId 3000 commId 0x77aa - Init START"
say "Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0"
exec sleep 600
