- id: host.shm
  title: Shared memory is full
  explains: [job.rank-crashed]
  advice:
    - kind: fix
      text: Give the job a larger /dev/shm. Each of NCCL's connections within a node takes 10 MB.
      command: sudo mount -o remount,size=50% /dev/shm
      launchers:
        docker: docker run --shm-size 16g ...
        kubernetes: "volumes: [{name: shm, emptyDir: {medium: Memory}}]  # mounted at /dev/shm"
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
  advice:
    - kind: fix
      text: Raise the job's limit on open files before it starts.
      command: ulimit -n 65536
      launchers:
        docker: docker run --ulimit nofile=65536:65536 ...
        slurm: "ulimit -n 65536  # in the batch script, before srun"
    - kind: fix
      text: It is {limit} now. If that is refused, an admin must raise the hard limit of the daemon that starts the job.
      command: ulimit -Hn

- id: host.sysfs-hidden
  title: The job cannot see sysfs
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
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: host.cpu-affinity
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}
