- id: job.busy
  title: The job is still working
  owner: user
  role: no-fault
  advice:
    - kind: test
      text: Wait, and check again in a few minutes. A restart now would lose the work done so far.

- id: job.rank-crashed
  title: A rank has died
  owner: user
  explains: [collective.rank-absent, collective.straggler, rdma.retry-exceeded]
  advice:
    - kind: test
      when: restarted
      where: anywhere
      text: Read what the container wrote before it last ended.
      command: kubectl logs -n {namespace} {pod} -c {pod_container} --previous --tail 100
    - kind: test
      unless: restarted
      where: anywhere
      text: Read the end of that pod's output.
      command: kubectl logs -n {namespace} {pod} -c {pod_container} --tail 100
    - kind: test
      when: kernel_bug
      text: Run again so that the error comes from the call that caused it. CUDA reports it late, and an index out of range is the usual cause.
      set: [CUDA_LAUNCH_BLOCKING=1]
    - kind: fix
      text: Fix the error at {where}, or the input that led to it. The other ranks' errors follow from it.
    - kind: test
      when: signal
      text: Run again with Python's stack printed at the crash, to see which library it is in.
      set: [PYTHONFAULTHANDLER=1]
    - kind: test
      text: Read the end of that rank's own output, and the kernel log of its node.
      command: sudo dmesg -T | grep -iE 'killed process|segfault|xid' | tail
      launchers:
        slurm: sacct -j {slurm_job} -o JobID,NodeList,State,ExitCode

- id: storage.hung
  title: A file system does not answer
  owner: admin
  explains: [storage.slow, collective.straggler]
  advice:
    - kind: fix
      text: Check that no snapshot or backup is under way, then thaw it. Writers go on where they stopped, and cannot be killed until then.
      command: sudo fsfreeze -u {frozen}
    - kind: fix
      text: Check that no snapshot or resize is under way, then let the device go on.
      command: sudo dmsetup resume {suspended}
    - kind: test
      text: Read why {controller} stopped. Over a fabric, check the link and the target, and writes go on once it reconnects.
      command: sudo dmesg -T | grep -w {controller} | tail
    - kind: test
      text: Check the server, FUSE daemon or drive behind {silent_mount}. Do not run ls or df there, which may hang too.
      command: grep -F {silent_mount} /proc/{viewer}/mounts
    - kind: test
      text: Find the mount that holds {path}, and check its server or FUSE daemon. Do not run ls or df there, which would hang too.
      command: grep -E 'nfs|fuse|lustre|gpfs|weka|ceph' /proc/{pid}/mounts
    - kind: test
      text: List the processes that wait for I/O, and what they wait in.
      command: ps -eo pid,stat,wchan:32,comm | awk '$2 ~ /^D/'

- id: job.host-oom
  title: The host is out of memory
  owner: user
  explains: [job.rank-crashed, collective.rank-absent, collective.straggler, rdma.retry-exceeded, launch.missing-ranks]
  advice:
    - kind: fix
      when: limit
      text: Ask for more memory (--mem in Slurm, the pod's limit in Kubernetes). /dev/shm and pinned buffers count too.
    - kind: fix
      when: proven
      text: Use less host memory, with fewer loader workers, less offloading, or checkpoints saved in shards.
    - kind: test
      where: stated
      text: On {that_node}, see whom the kernel killed, and how much memory it held.
      command: sudo dmesg -T | grep -iE 'oom-kill|killed process' | tail
    - kind: fix
      unless: proven
      text: Use less host memory, with fewer loader workers, less offloading, or checkpoints saved in shards.

- id: job.killed
  title: The job was killed from outside
  owner: user
  explains: [collective.rank-absent, collective.straggler, rdma.retry-exceeded]
  advice:
    - kind: fix
      when: time_limit
      text: Resume from the last checkpoint with a longer limit. If its last step came long before the end, it had hung first.
    - kind: fix
      when: preempted
      text: Resume from the last checkpoint. Save one on SIGTERM, or use a queue that is not preempted.
    - kind: fix
      when: hangup
      text: Start it under tmux, setsid or the scheduler. nohup is not enough, since torchrun handles SIGHUP itself.
    - kind: test
      when: node_failed
      where: anywhere
      text: See why the node went down, and resume without it.
      command: sinfo -R
    - kind: fix
      when: probe
      text: Loosen or remove the container's liveness and start-up probes. Loading and saving can outlast them.
    - kind: test
      where: anywhere
      text: See why Kubernetes ended the pod. If local storage ran short, write checkpoints and caches to a volume.
      command: kubectl describe pod -n {namespace} {pod}
    - kind: test
      unless: ended_by
      where: anywhere
      text: Find who ended it. Ask the scheduler, or read the log of whatever supervises the job.
      command: sacct -X -o JobID,State%30,Elapsed,Timelimit,End

- id: job.gpu-oom
  title: A GPU is out of memory
  owner: user
  explains: [job.rank-crashed, launch.missing-ranks, rendezvous.unreachable, collective.rank-absent, collective.straggler, rdma.retry-exceeded]
  advice:
    - kind: fix
      when: size
      text: Use a smaller batch or sequence, or activation checkpointing. If the error shows much memory that is not PyTorch's, look for another process.
    - kind: test
      text: See what holds the memory of GPU {gpu}. Look for an earlier job's processes, and for several ranks on one GPU.
      command: nvidia-smi --query-compute-apps=gpu_bus_id,pid,name,used_memory --format=csv
    - kind: test
      unless: gpu
      text: See what holds the GPUs' memory. Look for an earlier job's processes, and for several ranks on one GPU.
      command: nvidia-smi --query-compute-apps=gpu_bus_id,pid,name,used_memory --format=csv
    - kind: fix
      text: Have each rank choose its GPU before any other CUDA call, and use a smaller batch or cache. NCCL needs room of its own, outside the framework's pool.

- id: collective.straggler
  title: All wait for one rank
  owner: user
  role: costs-speed
  advice:
    - kind: test
      when: overworked
      text: See what work this rank has that the others lack, such as longer samples, a busier expert or a larger pipeline stage.
      command: py-spy dump --nonblocking --pid {late_pid}
    - kind: test
      unless: overworked
      text: See what this rank does while its GPU idles. Look a few times; data loading, logging and garbage collection are usual.
      command: py-spy dump --nonblocking --pid {late_pid}
    - kind: test
      text: Check that it stays the same GPU. One that waits shows full use, with little power and no memory traffic.
      command: nvidia-smi dmon -s pu

- id: storage.slow
  title: Storage is slow
  owner: admin
  role: costs-speed
  explains: [collective.straggler]
  advice:
    - kind: fix
      text: Have the fans and the airflow over this drive checked. Its log counts the time that it has spent throttled.
      command: sudo nvme smart-log {hot_drive} | grep -iE 'temp|thermal'
    - kind: test
      when: saving
      text: Check again once the checkpoint is written. If saving takes much of the run, save less often, or in the background.
      command: unstick check --symptom slow
    - kind: test
      text: Find the files that the rank and its loaders have open, and so the file system that is slow.
      command: for p in {late_pid} $(pgrep -P {late_pid}); do readlink /proc/$p/fd/*; done | grep ^/ | grep -v ^/dev | sort -u
    - kind: fix
      unless: hot_drive
      text: Copy the data to a local drive first, pack small files into shards, or read further ahead with more loaders.

- id: net.shared-link
  title: Files share the collectives' link
  owner: admin
  role: costs-speed
  advice:
    - kind: fix
      text: Keep this traffic off {interface}. Stage data and checkpoints on a local drive, or have {mount} mounted over another network, which needs a drain.
    - kind: test
      where: stated
      text: Check that steps are slow at the same times as files move. The counts include every job on {this_node}.
      command: sar -n DEV,NFS 1 10
