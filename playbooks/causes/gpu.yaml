# "bus" is a PCI address from a rule. "gpu" comes from a log, where it may be an index within the job's own view.

- id: gpu.fault
  title: A GPU has failed
  owner: vendor
  explains: [job.rank-crashed, launch.missing-ranks, collective.rank-absent, rdma.retry-exceeded, gpu.nvlink-down, gpu.p2p-off]
  advice:
    - kind: test
      when: stuck
      text: See whether GPU {bus} answers when given longer, and what the kernel says.
      command: timeout 60 nvidia-smi -i {bus}; sudo dmesg -T | grep -E 'Xid|NVRM'
    - kind: test
      when: stuck
      unless: bus
      text: See whether the driver answers when given longer, and what the kernel says.
      command: timeout 60 nvidia-smi; sudo dmesg -T | grep -E 'Xid|NVRM'
    - kind: fix
      when: reset
      text: Drain the node first, since a reset ends all work on the GPU. Then reset GPU {bus}, or reboot if that is refused.
      command: sudo nvidia-smi --gpu-reset -i {bus}
    - kind: fix
      when: reboot
      text: Drain the node and reboot it, with a power cycle if GPU {bus} does not come back. Save the driver's report first, for the vendor.
      command: sudo nvidia-bug-report.sh
    - kind: fix
      when: reboot
      unless: bus
      text: Drain the node and reboot it, with a power cycle if that does not help. Save the driver's report first, for the vendor.
      command: sudo nvidia-bug-report.sh
    - kind: fix
      when: replace
      text: Take the node out of service, and have GPU {bus} replaced. The vendor will ask for this.
      command: nvidia-smi -q -i {bus} -d ECC,ROW_REMAPPER
    - kind: workaround
      unless: unproven
      text: Restart the job on other nodes, and have this one drained and checked.
    - kind: test
      unless: stuck
      where: stated
      text: On {that_node}, see what the kernel and the driver say about its GPUs.
      command: sudo dmesg -T | grep -E 'Xid|NVRM'; nvidia-smi -q -d ECC,ROW_REMAPPER

- id: gpu.driver-mismatch
  title: The GPU driver does not fit
  owner: admin
  explains: [job.rank-crashed, launch.missing-ranks]
  advice:
    - kind: fix
      when: not_loaded
      text: Load the driver. If that fails, it was not built for this kernel, is not signed for Secure Boot, or nouveau holds the GPUs.
      command: sudo modprobe nvidia || dkms status
    - kind: fix
      text: Drain the node and reboot it, so that the kernel module becomes {library} too. In a container, remove the image's own driver libraries.
    - kind: fix
      text: Take the folder of {wrong_library} out of LD_LIBRARY_PATH, so that the job loads the node's own libcuda.
    - kind: fix
      text: Use a build of the framework and of NCCL for CUDA {driver_cuda} or older. Or drain the node, and install a driver for CUDA {job_cuda}.
    - kind: test
      when: no_library
      text: Check that the driver's utilities are installed, and that a container is given the "utility" capability.
      command: ldconfig -p | grep libnvidia-ml
    - kind: fix
      unless: unproven
      text: Use a build for a CUDA release that the driver supports. If the driver was upgraded, drain the node and reboot it.
      command: nvidia-smi; cat /proc/driver/nvidia/version
    - kind: test
      text: Compare the kernel module, the driver's libraries and the job's CUDA.
      command: cat /proc/driver/nvidia/version; ldconfig -p | grep -E 'libcuda|libnvidia-ml'

- id: gpu.arch-unsupported
  title: The build does not support this GPU
  owner: user
  explains: [job.rank-crashed, launch.missing-ranks]
  advice:
    - kind: fix
      text: Install builds of the framework and of NCCL that have code for the {model}, which has compute capability {capability}.
    - kind: fix
      text: Rebuild your own extensions for it.
      set: ["TORCH_CUDA_ARCH_LIST={capability}"]
    - kind: fix
      unless: capability
      text: Install builds of the framework and of NCCL that have code for this GPU's compute capability.
      command: nvidia-smi --query-gpu=name,compute_cap --format=csv
    - kind: test
      text: List the architectures that PyTorch was built for.
      command: python -c 'import torch; print(torch.version.cuda, torch.cuda.get_arch_list())'

- id: gpu.fabric-manager
  title: Fabric Manager is not ready
  owner: admin
  explains: [job.rank-crashed, launch.missing-ranks, gpu.nvlink-down, gpu.p2p-off]
  advice:
    - kind: fix
      when: stopped
      text: Start Fabric Manager. Its release must be the driver's, {module}.
      command: sudo systemctl enable --now nvidia-fabricmanager
    - kind: test
      text: See whether Fabric Manager runs and has finished. Its release must be the driver's, {module}.
      command: systemctl status nvidia-fabricmanager; nv-fabricmanager --version
    - kind: test
      unless: module
      where: stated
      text: On each node, see whether Fabric Manager runs and has finished. Its release must be the driver's.
      command: systemctl status nvidia-fabricmanager; nvidia-smi -q | grep -A3 Fabric
    - kind: fix
      text: If it failed or was restarted, drain the node first. Then reboot, or reset every GPU while it is stopped.
      command: sudo systemctl stop nvidia-fabricmanager && sudo nvidia-smi --gpu-reset; sudo systemctl start nvidia-fabricmanager

- id: gpu.nvlink-down
  title: An NVLink is down or failing
  owner: vendor
  explains: [gpu.p2p-off]
  advice:
    - kind: test
      when: errors
      text: See which link of GPU {bus} has the errors. If they go on rising, drain the node and reset the GPU.
      command: watch -d nvidia-smi nvlink -e -i {bus}
    - kind: fix
      unless: unproven
      text: Drain the node first, then reset GPU {bus} or reboot. A link that stays down needs the vendor.
      command: sudo nvidia-smi --gpu-reset -i {bus}
    - kind: test
      text: List the links of GPU {bus}.
      command: nvidia-smi nvlink --status -i {bus}
    - kind: test
      unless: bus
      text: Find the GPU with inactive links. Drain its node before you reset it.
      command: nvidia-smi nvlink --status
    - kind: workaround
      text: Keep NCCL off NVLink, at a large cost in speed.
      set: [NCCL_P2P_DISABLE=1, NCCL_NVLS_ENABLE=0]

- id: gpu.p2p-off
  title: GPUs do not reach each other directly
  owner: admin
  advice:
    - kind: fix
      where: anywhere
      text: Leave {variable} unset, and restart the job. If it was set to cure a hang, check ACS and the IOMMU first.
      command: unset {variable}
    - kind: test
      when: unexplained
      text: See whether the driver offers P2P. If so, let every rank see all the job's GPUs, rather than one each through a cgroup.
      command: nvidia-smi topo -p2p r
    - kind: fix
      when: apart
      text: Run a node's ranks in one container, with one host name and one /dev/shm, and leave NCCL_SHM_DISABLE unset.
    - kind: test
      text: See whether {bus} and {other_bus} are the only such pair. Between GPUs with NVLink, it takes a drain and a reboot, or the vendor.
      command: nvidia-smi topo -p2p r
    - kind: test
      unless: other_bus
      text: See which pairs have no peer access. Between GPUs with NVLink, it takes a drain and a reboot, or the vendor.
      command: nvidia-smi topo -p2p r
    - kind: workaround
      unless: slow
      text: Send their traffic through host memory, at a cost in speed.
      set: [NCCL_P2P_DISABLE=1, NCCL_IGNORE_DISABLED_P2P=1]

- id: gpu.mig
  title: The job runs on MIG instances
  owner: admin
  explains: [launch.duplicate-gpu]
  advice:
    - kind: fix
      text: Give each rank a whole GPU. To make one of {bus}, drain it first, since that destroys its instances.
      command: sudo nvidia-smi -i {bus} -mig 0
    - kind: fix
      unless: bus
      text: Give each rank a whole GPU, or run one rank. This lists the GPUs that are split.
      command: nvidia-smi -L

- id: gpu.imex
  title: IMEX is not set up
  owner: admin
  explains: [job.rank-crashed]
  advice:
    - kind: fix
      when: recover
      where: stated
      text: Drain every node of the NVLink domain first. Then restart IMEX on each.
      command: sudo systemctl restart nvidia-imex
    - kind: fix
      where: stated
      text: Run nvidia-imex on every node of the NVLink domain, and give the job a channel (on Kubernetes, a ComputeDomain).
      command: nvidia-imex-ctl -N; ls /dev/nvidia-caps-imex-channels
    - kind: workaround
      text: Use the network between nodes, and not NVLink.
      set: [NCCL_MNNVL_ENABLE=0]

- id: gpu.throttled
  title: A GPU is throttled
  owner: admin
  role: costs-speed
  explains: [collective.straggler]
  advice:
    - kind: fix
      when: limited
      text: Give GPU {bus} the power limit of its siblings, unless it was lowered for a reason. The job can keep running.
      command: sudo nvidia-smi -i {bus} -pl {watts}
    - kind: fix
      when: locked
      text: Free the clocks of GPU {bus}, unless they were set for a reason. The job can keep running.
      command: sudo nvidia-smi -i {bus} -rgc; sudo nvidia-smi -i {bus} -rac
    - kind: fix
      when: hot
      text: Move the job to another node and drain this one. Have the fans, the inlet and the heat sink of GPU {bus} checked.
      command: nvidia-smi -q -i {bus} -d TEMPERATURE,PERFORMANCE
    - kind: fix
      when: brake
      text: Move the job to another node and drain this one. Have its power supplies and cooling checked; its event log may name the part.
      command: sudo ipmitool sel elist | tail
    - kind: test
      when: weak
      text: Drain the node, and give all GPUs the same work. If {bus} is still the slowest, it needs the vendor.
      command: dcgmi diag -r 3
    - kind: test
      text: Watch the clocks, power and temperatures side by side.
      command: nvidia-smi dmon -s pc
