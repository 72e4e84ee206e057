#!/bin/bash
# manual.sh FIXTURES <COMMANDS
#
# Runs the manual's commands on the cluster lab's login node, among files of the names that the manual uses.
# A command that looks at "this node" runs on node-a. Prints each one's exit status, its text and its last words.
fixtures=$1
mkdir -p logs scratch checkpoints stacks dumps
cp "$fixtures"/dumps/stall/* dumps/
cp "$fixtures"/dumps/py-spy/* stacks/
cp "$fixtures"/checkpoints/aligned.pt checkpoints/
cp checkpoints/aligned.pt step900.pt
for node in a b; do ssh -n "node-$node" 'cat /run/job/*.log' >"logs/$node.log"; done
for name in slurm-4711.out job.log train.log; do cat logs/* >$name; done
echo '[ 9.1] NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.' >dmesg-node7.txt
cat >all_reduce.log <<END
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
  1073741824     268435456     float     sum      -1   4000.0  268.44  469.76      0   4000.0  268.44  469.76      0
END
cat >manual.env <<'END'
set -o pipefail
sudo() { "$@"; }
dmesg() { cat dmesg-node7.txt; }
less() { cat; }
END

while read -r command; do
  here=${command//\/scratch/scratch}
  here=${here//\/tmp\/nccl_trace_rank_/dumps/trace_}
  here=${here//\/var\/log\//}
  here=${here//--slurm-job 4711/--slurm-job $JOB}
  here=${here//gpu\[01-32\]/node-a,node-b}
  here=${here//--ssh HOSTS/--ssh node-a,node-b}
  on=(ssh node-a)
  case $here in
    *--slurm-job* | *--ssh* | *--kube*) on=(env) ;;
    *"-o b.unstick"*) on=(ssh node-b) ;;
  esac
  # The examples are alternatives, and several write the same file.
  [[ ! $here =~ -o\ ([a-z.]+) ]] || rm -f "${BASH_REMATCH[1]}"
  # Only Ctrl-C ends --follow.
  [[ $here != *--follow* ]] || here=${here/unstick/timeout --preserve-status -s INT 1 unstick}
  printf '. ./manual.env\n%s\n' "${here/tail -n +1 -F/cat}" >manual.command
  "${on[@]}" bash manual.command </dev/null >manual.output 2>&1
  echo "$? $command => $(tail -n 2 manual.output | tr '\n' ' ')"
done
