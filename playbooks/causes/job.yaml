- id: job.busy
  title: Not stuck, but still working
  role: no-fault
  advice:
    - kind: test
      text: Wait, and check again in a few minutes. A restart now would lose the work done so far.
      command: unstick check --symptom init-hang

- id: job.rank-crashed
  title: A rank has died
  advice:
    - kind: test
      text: Read the end of that rank's own output, and the kernel log of its node.
      command: sudo dmesg -T | grep -iE 'killed process|segfault|xid' | tail
      launchers:
        slurm: sacct -j {slurm_job} -o JobID,NodeList,State,ExitCode

- id: storage.hung
  title: A file system does not answer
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
  advice:
    - kind: test
      text: TODO

- id: job.killed
  title: The job was killed from outside
  advice:
    - kind: test
      text: TODO

- id: job.gpu-oom
  title: A GPU is out of memory
  explains: [job.rank-crashed, launch.missing-ranks, rendezvous.unreachable]
  advice:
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
  role: costs-speed
  advice:
    - kind: fix
      text: Keep this traffic off {interface}. Stage data and checkpoints on a local drive, or have {mount} mounted over another network, which needs a drain.
    - kind: test
      text: Check that steps are slow at the same times as files move. The counts include every job on this node.
      command: sar -n DEV,NFS 1 10
