# shellcheck shell=bash
# Real munged, slurmctld and slurmd, without accounting. One job holds every CPU, GPU and byte of the nodes.

slurm_version() { slurmd -V 2>/dev/null | awk -F"[ .]" '{ v = $2 * 65536 + $3 * 256 + $4 } END { print v + 0 }'; } # as a plugin states it

configure_slurm() {
  local dir=/run/cluster/slurm n
  export SLURM_JOB_ID=4242
  mkdir -p $dir/{etc,state,node-{a,b,c}} /run/munge
  for n in 0 1 2 3; do cp -a /dev/null $dir/gpu$n; done
  cat >$dir/etc/slurm.conf <<END
ClusterName=lab
SlurmctldHost=login(${managed_at[login]:?})
SlurmUser=root
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog=$dir/task-prolog
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
ReturnToService=2
MailProg=/bin/true
FirstJobId=$SLURM_JOB_ID
PartitionName=gpu Nodes=ALL Default=YES State=UP
END
  for n in "${members[@]:?}"; do
    echo "NodeName=node-$n NodeAddr=${managed_at[$n]} CPUs=2 RealMemory=1000 Gres=gpu:4" >>$dir/etc/slurm.conf
  done
  printf '#!/bin/sh\necho export LD_LIBRARY_PATH=/run/bin\n' | install -m 755 /dev/stdin $dir/task-prolog # for the stand-in NVML
  echo "Name=gpu File=$dir/gpu[0-3]" >$dir/etc/gres.conf
  echo CgroupPlugin=cgroup/v1 >$dir/etc/cgroup.conf # with v2, slurmd needs a /sys/fs/cgroup
  echo required /run/cluster/inside.so >$dir/etc/plugstack.conf
  mount --bind $dir/etc /etc/slurm
  mungekey -ck $dir/munge.key
  munged -Ff --key-file=$dir/munge.key --seed-file=$dir/seed >>"${out:?}/daemons.txt" 2>&1 &
}

start_slurm() {
  local n
  await 10 test -S /run/munge/munge.socket.2
  enter login slurmctld -D >>"$out/daemons.txt" 2>&1 &
  await 10 sh -c 'ip netns exec login ss -Hltn | grep -q :6817'
  for n in "${members[@]}"; do daemon "$n" slurmd -DN "node-$n"; done
}

job_steps() { enter login squeue -hs -j "$SLURM_JOB_ID" -o '%i %j' | grep -E ' (batch|train)$'; }

job_started() { job_steps | grep -q train && enter a pgrep -x tail && enter b pgrep -x tail; } >/dev/null

# The scenario has started the ranks, so the job's tasks only pass their logs on.
submit_job() {
  cat >/run/cluster/train.sh <<'END'
#!/bin/sh
srun -J train -N2 -n2 -c2 -w node-a,node-b sh -c 'exec tail -qfn +1 /dev/null $(find /run/job -name "*.log" -o -name "*.err")'
END
  # shellcheck disable=SC2046 # as_user prints words
  enter login env -iC /run/home PATH=/usr/bin $(as_user "$LAB_USER") \
    sbatch -Q -J train -N ${#members[@]} -c2 --mem=1000 --gres=gpu:4 /run/cluster/train.sh || exit 2
  await 30 job_started
}
