- cause: host.shm
  means: >-
    Ranks on one node exchange data through files in /dev/shm, and it has no room. A connection takes about 10 MB, and a
    container gets 64 MB by default.
  signs: >-
    NCCL warns that it cannot create or extend a shared memory segment, or a process dies of a bus error. On the node,
    the job's /dev/shm has less room than one connection takes.
  looks_like: >-
    A small /dev/shm under a job that already runs is enough for it. The host's own may be large while the container's
    is full.
  limits: >-
    Room is judged past bootstrap, or in a node check. A bus error leaves job.rank-crashed open too.

- cause: host.cumem
  means: >-
    From 2.24, NCCL shares host memory through CUDA's cuMem calls, which need NUMA system calls. Docker forbids those by
    default, so start-up fails.
  signs: >-
    NCCL's shared memory transport logs a CUDA failure. On a live job, NCCL 2.24 to 2.26.2 runs under a seccomp filter
    without CAP_SYS_NICE.
  looks_like: >-
    Later releases notice, and use /dev/shm by themselves. A warning that NCCL printed as INFO is one that it survived.
  limits: >-
    The release and the filter alone make it only possible.

- cause: host.fd-limit
  means: >-
    A rank has as many files and sockets open as it may. NCCL opens several sockets for each peer, so a limit that suits
    a small job fails a large one.
  signs: >-
    NCCL warns "Too many open files". Or a waiting rank's open descriptors have reached the limit in /proc/PID/limits.
  looks_like: >-
    A low limit that the job does not reach is harmless. Your shell's limit need not be the job's.
  limits: >-
    A rank counts within four descriptors of its limit.

- cause: host.sysfs-hidden
  means: >-
    NCCL learns from /sys how GPUs and NICs are connected. The job's container hides that part of it, so NCCL cannot
    build its topology.
  signs: >-
    NCCL warns that it cannot find a path in /sys. On a live job, the node has PCI buses in sysfs and the job sees none.
  looks_like: >-
    A job that already runs has all that it needs. A virtual machine shows a flat PCI tree, which costs speed at most.
  limits: >-
    Without NCCL's warning it is only possible.

- cause: host.numa
  means: >-
    A rank is bound to the processors of one socket, and its GPU hangs off another. Its copies and NCCL's proxy thread
    then cross the slow link between sockets.
  signs: >-
    Every thread of the rank is confined to another socket than its GPU's. From 2.28, NCCL logs that the GPU's affinity
    is empty.
  looks_like: >-
    A rank that is not bound is fine, and so is another NUMA node of the same socket. A GPU whose numa_node is -1 has no
    known place.
  limits: >-
    The log line makes it only possible, and only in a job on several nodes.

- cause: host.cpu-affinity
  means: >-
    The ranks get too little processor time. Each needs a core to launch kernels and another for NCCL's proxy thread,
    and mpirun, srun or a container's quota often gives less.
  signs: >-
    A rank is bound to one core, the ranks have fewer CPUs than they number, or their cgroup is being throttled. In
    NCCL's log, two ranks of a host have the same single CPU.
  looks_like: >-
    A rank at 100% CPU is normal, since it spins while it waits. Old throttling counts say nothing of now.
  limits: >-
    Under two CPUs a rank counts while they queue, and a quota when it throttles a quarter of the periods. It is only
    possible for unbound ranks that queue half the time, and for a log of several nodes with one CPU for each rank.

- cause: host.unresponsive
  means: >-
    A node of the job has crashed, frozen or lost its network. It writes no error, and the other ranks wait for it until
    they time out.
  signs: >-
    The job hangs, and the node gives unstick no answer in time or cannot be reached. The nodes that do answer lack some
    of the job's ranks.
  looks_like: >-
    A node whose sshd or slurmd alone has stopped, or that is too busy to answer, still runs its ranks. A refused login
    says nothing of its health.
  limits: >-
    It needs a whole job, and is never confirmed. It is only possible when most nodes are silent, since the fault may
    then be on the way to them.

- cause: host.drained
  means: >-
    A health check or a person has taken one of the job's nodes out of service in Slurm. A drained node
    keeps its jobs, so they can hang on the fault that it was drained for.
  signs: >-
    With --slurm-job, sinfo shows a node of the job as down or draining. Its reason is quoted.
  looks_like: >-
    Healthy nodes are drained before maintenance, and their jobs run on. If most of the job's nodes are, it is only a note.
  limits: >-
    A drained node is only a possible cause. For a job that has ended, a node counts only if it was marked while the
    job ran or within 15 minutes.
