- id: net.socket-fallback
  title: Data goes over TCP
  owner: admin
  role: costs-speed
  advice:
    - kind: test
      when: libfabric
      text: From inside the job's container, see whether libfabric finds EFA or Slingshot. It needs their device files and its provider for them.
      command: fi_info -l; fi_info -t FI_EP_RDM | grep provider | sort -u
    - kind: test
      unless: no_adapter
      text: If the nodes have InfiniBand or RoCE, forbid the fall back for one run. NCCL then stops, and says what it lacks.
      set: [NCCL_NET=IB, NCCL_DEBUG=INFO, "NCCL_DEBUG_SUBSYS=INIT,NET"]
    - kind: test
      unless: no_adapter
      text: List the adapters from inside the job's container. It needs their device files, the verbs library and an active port.
      command: ibv_devinfo; ls -l /dev/infiniband
    - kind: workaround
      text: Where TCP is all there is, give it more threads and sockets. One stream does not fill a fast link.
      set: [NCCL_SOCKET_NTHREADS=4, NCCL_NSOCKS_PERTHREAD=4]
    - kind: fix
      when: no_adapter
      where: anywhere
      text: See what a faster network, fewer nodes or more work in each step would gain.
      command: unstick model

- id: rdma.gpudirect-off
  title: GPUDirect RDMA is off
  owner: admin
  role: costs-speed
  advice:
    - kind: fix
      where: anywhere
      text: Leave {variable} unset, and restart the job. If it was set to cure a hang, check ACS and the IOMMU first.
      command: unset {variable}
    - kind: fix
      when: no_peermem
      text: Load the module that lets adapters reach GPU memory, and restart the job.
      command: sudo modprobe nvidia_peermem
    - kind: test
      where: stated
      text: On the job's nodes, look for nvidia_peermem or the open GPU driver, and for an adapter beside each GPU.
      command: lsmod | grep peermem; head -1 /proc/driver/nvidia/version; nvidia-smi topo -m
    - kind: test
      text: Have NCCL say why it declines.
      set: [NCCL_DEBUG=INFO, "NCCL_DEBUG_SUBSYS=INIT,NET,GRAPH"]

- id: rdma.idle-rail
  title: A rail carries no data
  owner: user
  role: costs-speed
  advice:
    - kind: test
      text: See whether {device} has a GPU beside it, and whether the job uses that GPU.
      command: unstick topology
    - kind: test
      text: Have NCCL list the ports that it takes on each node. One that was down at the start stays out until a restart.
      set: [NCCL_DEBUG=INFO, "NCCL_DEBUG_SUBSYS=INIT,NET,GRAPH"]

- id: collective.forced-algorithm
  title: A setting overrides NCCL's tuning
  owner: user
  role: costs-speed
  advice:
    - kind: fix
      text: Remove {variable} from {setting_file}, and compare one run without it.
    - kind: fix
      unless: setting_file
      where: anywhere
      text: Compare one run without {variable}. NCCL chooses for each size by itself.
      command: unset {variable}
    - kind: test
      text: Have NCCL log what it chooses for each size, for a short run.
      set: [NCCL_DEBUG=INFO, "NCCL_DEBUG_SUBSYS=INIT,TUNING"]

- id: launch.debug-overhead
  title: Debugging slows the job
  owner: user
  role: costs-speed
  advice:
    - kind: fix
      text: Remove {variable} from {setting_file}, and restart the job.
    - kind: fix
      unless: setting_file
      where: anywhere
      text: Leave {variable} unset, and restart the job.
      command: unset {variable}
    - kind: workaround
      text: To keep a useful log at no cost, have NCCL write only during start-up.
      set: [NCCL_DEBUG=INFO, "NCCL_DEBUG_SUBSYS=INIT,BOOTSTRAP,ENV,NET,GRAPH"]

- id: collective.latency-bound
  title: Messages are too small to fill the link
  owner: user
  role: costs-speed
  advice:
    - kind: test
      when: sweep
      text: Measure bandwidth with large messages.
      command: all_reduce_perf -b 1M -e 8G -f 2
    - kind: fix
      where: anywhere
      text: Send fewer and larger messages. Raise DDP's bucket size, wrap more layers in each FSDP unit, or accumulate gradients. A faster link gains little.
      command: "DistributedDataParallel(model, bucket_cap_mb=200)  # in Python"
    - kind: test
      where: anywhere
      text: See from which size bandwidth matters at this scale.
      command: unstick model
