- id: host.shm
  title: Shared memory is full
  owner: user
  explains: [job.rank-crashed]
  advice:
    # Half of the memory is the default, so the remount would not help a large /dev/shm, and could shrink it.
    - kind: fix
      when: shm_small
      text: Give the job a larger /dev/shm. Each of NCCL's connections within a node takes 10 MB.
      command: sudo mount -o remount,size=50% /dev/shm
      launchers: &larger
        docker: docker run --shm-size 16g ...
        kubernetes: "volumes: [{name: shm, emptyDir: {medium: Memory}}]  # mounted at /dev/shm"
    - kind: fix
      unless: shm_size
      text: Give the job a larger /dev/shm, or free some. Each of NCCL's connections within a node takes 10 MB.
      command: df -h /dev/shm
      launchers: *larger
    - kind: fix
      when: offline
      text: In a container, which gets 64 MB by default, set its size at the start.
      command: docker run --shm-size 16g ...
    - kind: test
      text: It has {shm_size} now. See what fills it. Files there may belong to a job that still runs.
      command: du -ah /dev/shm | sort -h | tail
    - kind: workaround
      text: Or send that traffic over the network, which is slower.
      set: [NCCL_SHM_DISABLE=1]

- id: host.cumem
  title: cuMem host memory does not work
  owner: user
  advice:
    - kind: workaround
      text: Have NCCL use /dev/shm instead.
      set: [NCCL_CUMEM_HOST_ENABLE=0]
    - kind: fix
      text: Let the container make NUMA calls, or move to NCCL 2.26.3 or later, which falls back by itself.
      command: docker run --cap-add SYS_NICE ...
      launchers:
        kubernetes: "securityContext: {capabilities: {add: [SYS_NICE]}}"

- id: host.fd-limit
  title: The job is out of file descriptors
  owner: user
  advice:
    - kind: fix
      text: Raise the limit on open files in the shell that starts the job, and restart it.
      command: ulimit -n 65536
      launchers:
        docker: docker run --ulimit nofile=65536:65536 ...
        slurm: "ulimit -n 65536  # in the batch script, before srun"
    - kind: fix
      text: It is {limit} now. If that is refused, an admin must raise the hard limit of the daemon that starts the job.
      command: ulimit -Hn

- id: host.sysfs-hidden
  title: The job cannot see sysfs
  owner: user
  advice:
    - kind: fix
      text: Mount /sys in the job's container. Read-only is enough.
      command: ls /sys/class/pci_bus
      launchers:
        docker: docker run -v /sys:/sys:ro ...
    - kind: workaround
      text: Or give NCCL the topology that it wrote on a node like this one, with NCCL_TOPO_DUMP_FILE.
      set: [NCCL_TOPO_FILE=/path/to/topo.xml]

- id: host.numa
  title: A rank runs far from its GPU
  owner: admin
  role: costs-speed
  explains: [collective.straggler]
  advice:
    - kind: fix
      text: Restart with each rank bound to its GPU's NUMA node. For GPU {bus} that is node {node}, with CPUs {near}.
      command: numactl --cpunodebind={node} --preferred={node} ...
      launchers:
        slurm: "srun --cpu-bind=none ...  # with CPUs of both sockets; NCCL then picks the near ones"
        mpi: "mpirun --bind-to none ...  # NCCL then picks the near CPUs"
        docker: docker run --cpuset-cpus {near} ...
        kubernetes: "topologyManagerPolicy: best-effort  # in the kubelet's configuration; drain the node first"
    - kind: test
      text: Compare each GPU's CPU affinity with the CPUs that its rank is given.
      command: nvidia-smi topo -m
    - kind: workaround
      text: Let NCCL move its own threads next to the GPU, as far as the job's cpuset allows.
      set: [NCCL_IGNORE_CPU_AFFINITY=1]
  signatures:
    # Only possible: the next NUMA node may be on the same socket. An empty GPU affinity is a virtual machine's.
    - id: affinity-disjoint
      literals: ["is empty, ignoring. (GPU affinity"]
      pattern: 'Affinity for GPU (?P<gpu>\d+) is empty, ignoring\. \(GPU affinity = (?P<near>\d[\d,-]*) ; CPU affinity = (?P<allowed>\d[\d,-]*)\)'
      example: "NCCL INFO ncclTopoGetCpuAffinity: Affinity for GPU 4 is empty, ignoring. (GPU affinity = 56-111 ; CPU affinity = 0-13)."
      level: any
      confidence: possible
      blames: true
      summaries: ["The rank on GPU {gpu} may use CPUs {allowed}, and that GPU is next to {near}.", A rank may use none of the CPUs next to its GPU.]

- id: host.cpu-affinity
  title: Ranks are short of CPU
  owner: user
  role: costs-speed
  explains: [collective.straggler]
  advice:
    - kind: fix
      when: quota
      text: Raise the job's CPU limit to {cpus} or more, or remove it.
      command: sudo systemctl set-property --runtime UNIT CPUQuota=
      launchers:
        docker: docker update --cpus {cpus} {container}
        kubernetes: "resources: {requests: {cpu: {cpus}}}  # and no limits.cpu"
        slurm: srun --cpus-per-task 8 ...
    - kind: test
      when: crowded
      text: See what else uses the processors. Too many data loaders or OpenMP threads for each rank do this too.
      command: top -b -n 1 | head -25
    - kind: fix
      when: bound
      text: Restart with several cores for each rank. Look for taskset, numactl or OMP_PROC_BIND in the launch script.
      launchers:
        mpi: mpirun --bind-to none ...
        slurm: "srun --cpus-per-task 8 --cpu-bind=none ...  # 8 for each rank that a task starts"
        docker: "docker run ...  # without --cpuset-cpus"
        kubernetes: "resources: {requests: {cpu: 64}}  # 8 for each rank"
    - kind: fix
      when: offline
      where: anywhere
      text: Restart with several cores for each rank. Unless told otherwise, mpirun and srun may give it one.
      command: "mpirun --bind-to none ...  # or: srun --cpus-per-task 8 ..."
    - kind: test
      unless: quota
      text: See where each rank may run.
      command: for p in $(nvidia-smi --query-compute-apps=pid --format=csv,noheader); do taskset -cp $p; done
  signatures:
    # Before 2.28, NCCL prints the CPUs that are both allowed and near the GPU: as a mask, and in 2.27 as a list.
    # A mask has an even number of digits, so two digits may be either.
    - id: affinity-one-bit
      literals: ["Setting affinity for GPU"]
      pattern: 'Setting affinity for GPU (?P<gpu>\d+) to (?P<mask>0*[1248]0*(?:,0{8})*|\d|\d{3})\s*$'
      example: NCCL INFO Setting affinity for GPU 3 to 0400,00000000
      level: any
      confidence: possible
      summaries: ["NCCL's threads for GPU {gpu} are bound to a single CPU.", NCCL's threads are bound to a single CPU.]
    - id: affinity-one-cpu
      literals: ["; CPU affinity = "]
      pattern: 'Affinity for GPU (?P<gpu>\d+) is .* ; CPU affinity = (?P<cpu>\d+)\)'
      example: "NCCL INFO ncclTopoGetCpuAffinity: Affinity for GPU 1 is 3. (GPU affinity = 0-55 ; CPU affinity = 3)."
      level: any
      confidence: possible
      summaries: ["The rank on GPU {gpu} is bound to CPU {cpu} alone.", A rank is bound to a single CPU.]

- id: host.unresponsive
  title: A node does not answer
  owner: admin
  explains: [launch.missing-ranks, collective.rank-absent, collective.straggler, rendezvous.unreachable, rdma.retry-exceeded, net.no-route, job.rank-crashed]
  advice:
    - kind: test
      where: stated
      text: See whether {node} is up. If it is not, read its console or its BMC's event log before anyone resets it.
      command: ping -c 3 {node}
      launchers:
        slurm: scontrol show node {node}
        kubernetes: kubectl describe pod {node}
    - kind: workaround
      text: If the node is down, restart the job from its last checkpoint on others. The ranks that wait will not recover.
