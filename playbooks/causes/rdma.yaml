- id: rdma.disabled
  title: RDMA is switched off
  owner: user
  explains: [rdma.no-device, net.socket-fallback]
  advice:
    - kind: fix
      text: Remove {variable} from {setting_file}, and restart the job. Every node must use the same network.
    - kind: fix
      unless: setting_file
      where: anywhere
      text: Leave {variable} unset on every node, and restart the job. The launch script or the image may be what sets it.
      command: unset {variable}
    - kind: test
      text: Find where NCCL_IB_DISABLE or NCCL_NET is set, and give every node the same value.
      command: env | grep -E '^NCCL_(IB_DISABLE|NET)='; grep -sE '^NCCL_(IB_DISABLE|NET)=' /etc/nccl.conf ~/.nccl.conf

- id: rdma.no-device
  title: The job has no RDMA device
  owner: admin
  explains: [net.plugin, launch.config-mismatch, launch.missing-ranks, job.rank-crashed]
  advice:
    - kind: fix
      text: Load the module that makes the device file of {device}, and restart the job.
      command: sudo modprobe {module}
    - kind: fix
      text: Let the job's user open {closed_file} and its fellows, as rdma-core's udev rules do, and restart the job.
      command: sudo chmod 666 /dev/infiniband/uverbs*
    - kind: fix
      when: device_file
      text: Give the job {device_file} and the rest of /dev/infiniband, and restart it.
      command: ls -l /dev/infiniband
      launchers:
        docker: docker run --device /dev/infiniband --ulimit memlock=-1 ...
        kubernetes: "kubectl describe nodes | grep -E 'rdma/|efa'  # request that resource in the pod's limits"
    - kind: fix
      when: no_adapter
      where: anywhere
      text: Restart with NCCL_NET unset, so that NCCL takes the network that there is, or run on nodes with InfiniBand or RoCE.
      command: unset NCCL_NET
    - kind: test
      when: lost_adapter
      text: See which GPU has no adapter beside it, and what the kernel said. To bring it back takes a drain and a reboot.
      command: unstick topology; sudo dmesg -T | grep -iE 'mlx5|pcieport' | tail
    - kind: fix
      text: To get the full speed of a {instance}, launch it anew with an EFA interface on each network card.
    - kind: test
      text: List the devices from inside the job's container. It needs both the adapters and their device files.
      command: ibv_devices; ls -l /dev/infiniband
    - kind: workaround
      unless: slow
      text: Restart the job with TCP on every node, which is much slower.
      set: [NCCL_NET=Socket]

- id: rdma.no-library
  title: The job has no verbs library
  owner: user
  explains: [rdma.no-device, net.plugin, net.socket-fallback, launch.config-mismatch, launch.missing-ranks, job.rank-crashed]
  advice:
    - kind: fix
      text: Install libibverbs and the driver for {device} where the job runs, in its image if it has one, and restart it.
      command: "apt-get install libibverbs1 ibverbs-providers  # or: dnf install libibverbs"
    - kind: fix
      unless: device
      text: Install libibverbs and its drivers where the job runs, in its image if it has one, and restart it.
      command: "apt-get install libibverbs1 ibverbs-providers  # or: dnf install libibverbs"
    - kind: workaround
      unless: slow
      text: Restart the job with TCP on every node, which is much slower.
      set: [NCCL_NET=Socket]

- id: rdma.wrong-device
  title: NCCL chose the wrong RDMA device
  owner: user
  explains: [rdma.no-device, rdma.retry-exceeded, rdma.cross-rail, launch.config-mismatch]
  advice:
    - kind: fix
      text: Name the compute ports exactly ({adapters} here), and restart the job.
      set: ["NCCL_IB_HCA=={adapters}"]
    - kind: fix
      text: "{setting_file} also sets NCCL_IB_HCA. Correct it there, for later jobs."
    - kind: test
      unless: adapters
      text: See whether {device} belongs to the compute fabric. If not, leave it out of NCCL_IB_HCA.
      command: ibv_devinfo -d {device}
    - kind: test
      unless: adapters
      text: List the ports. Put the active ones of the compute fabric, all of one link layer, in NCCL_IB_HCA after a "=".
      command: grep . /sys/class/infiniband/*/ports/*/{state,link_layer,rate}

- id: rdma.port-down
  title: An RDMA port is down
  owner: network
  explains: [rdma.no-device, rdma.retry-exceeded, rdma.cross-rail, launch.config-mismatch]
  advice:
    - kind: fix
      when: disabled
      text: Bring up {rdma_interface}, the interface of {device}, and restart the job.
      command: sudo ip link set {rdma_interface} up
    - kind: fix
      where: stated
      text: Drain {this_node}, then have the cable, transceiver and switch port of {device} checked. This shows its link.
      command: ibstat {device}
    - kind: workaround
      text: Leave {device} out on every node, so that their ports still pair up, and restart the job.
      set: ["NCCL_IB_HCA=={other_ports}"]
    - kind: workaround
      when: device
      unless: slow other_ports
      text: Restart the job with TCP on every node, which is much slower.
      set: [NCCL_NET=Socket]
    - kind: test
      unless: device
      where: stated
      text: On each of the job's nodes, look for a compute port that is not ACTIVE.
      command: grep . /sys/class/infiniband/*/ports/*/{state,phys_state}

- id: rdma.no-subnet-manager
  title: The fabric has no subnet manager
  owner: network
  explains: [rdma.no-device, rdma.retry-exceeded, launch.config-mismatch]
  advice:
    - kind: test
      text: Ask for the subnet manager of {device}. If none answers, the fabric's administrator must start one, or admit this port.
      command: sudo sminfo -C {device} -P {device_port}
    - kind: fix
      where: stated
      text: Only if the fabric is yours and no switch or UFM manages it, start OpenSM on one node. A second one can disturb every job.
      command: sudo systemctl start opensm
    - kind: workaround
      unless: slow
      text: Restart the job with TCP on every node, which is much slower.
      set: [NCCL_NET=Socket]

- id: rdma.wrong-gid
  title: RDMA uses the wrong GID or partition
  owner: user
  explains: [rdma.retry-exceeded]
  advice:
    - kind: fix
      when: automatic
      text: Let NCCL choose each port's GID, which on {device} is {gid_index}, and restart the job.
      set: [NCCL_IB_GID_INDEX=-1]
    - kind: fix
      unless: automatic
      text: Take GID {gid_index}, the routable one of {device}, and restart the job. The index can differ between nodes.
      set: ["NCCL_IB_GID_INDEX={gid_index}"]
    - kind: fix
      when: unaddressed
      text: Give the interface of {device} an IP address in the job's network namespace, and restart the job.
      command: ip -br addr
    - kind: workaround
      text: Name only the ports that have an address, and restart the job.
      set: ["NCCL_IB_HCA=={other_ports}"]
    - kind: fix
      text: Take partition key {pkey_index}, in which {device} is a full member, and restart the job.
      set: ["NCCL_IB_PKEY={pkey_index}"]
    - kind: fix
      when: partition
      unless: pkey_index
      text: Ask the fabric's administrator to make {device} a full member of the job's partition.
      command: grep -v 0x0000 /sys/class/infiniband/{device}/ports/*/pkeys/*
    - kind: test
      unless: partition gid_index
      text: Find each port's RoCE v2 entry with an IP address. From NCCL 2.21 leave NCCL_IB_GID_INDEX unset; before, set it to that index.
      command: ibv_devinfo -v | grep -E 'hca_id|GID\['

- id: rdma.cross-rail
  title: The rails cannot reach each other
  owner: network
  explains: [rdma.retry-exceeded]
  advice:
    - kind: workaround
      unless: already_apart
      text: Keep each ring on one rail, and restart the job. That helps only if each port is on the same rail on every node.
      set: [NCCL_CROSS_NIC=0]
    - kind: fix
      text: Give the rails routes to each other, so that {local_gid} reaches {peer_gid}. This shows when they do.
      command: ping -c3 -I {local_gid} {peer_gid}
    - kind: fix
      unless: peer_gid
      text: Give each rail's interface a route to the other rails through its own gateway.
      command: ip route show table all; ip rule
    - kind: workaround
      unless: slow
      text: Restart the job with TCP on every node, which is much slower.
      set: [NCCL_NET=Socket]

- id: rdma.memlock
  title: The job may not pin enough memory
  owner: admin
  explains: [rdma.retry-exceeded, job.rank-crashed]
  advice:
    - kind: fix
      text: Raise the limit on locked memory from {limit} to unlimited where the job is started, and restart it.
      command: ulimit -l unlimited
      launchers: &unlimited
        docker: docker run --ulimit memlock=-1 ...
        kubernetes: "securityContext: {capabilities: {add: [IPC_LOCK]}}  # in the container's spec"
        slurm: ulimit -l unlimited; srun --propagate=MEMLOCK ...
    - kind: fix
      unless: limit
      text: Lift the limit on locked memory where the job is started, and restart it.
      command: ulimit -l unlimited
      launchers: *unlimited
    - kind: fix
      text: If that is refused, the hard limit is too low. Root can lift it for the shell that starts the job.
      command: sudo prlimit --pid $$ --memlock=unlimited
    - kind: fix
      text: >-
        To make it last, set memlock in /etc/security/limits.conf, or LimitMEMLOCK=infinity for the daemon that starts
        jobs. Drain the node before restarting that daemon.
    - kind: workaround
      unless: slow
      text: Restart the job with TCP on every node, which is much slower.
      set: [NCCL_NET=Socket]

- id: rdma.retry-exceeded
  title: An RDMA peer does not answer
  owner: network
  advice:
    - kind: test
      where: stated
      text: Run unstick on {peer}, and read its log. A peer that has died, or whose port is down, gives this error too.
      command: unstick check
    - kind: test
      unless: peer
      where: stated
      text: Run unstick on the peer that the error names, and read its log. One that has died, or whose port is down, gives this error too.
      command: unstick check
    - kind: test
      text: Once the job has ended, test the path from {device} without NCCL. Start the same on the peer first, without the address.
      command: ib_write_bw -d {device} {peer}
    - kind: workaround
      text: If it fails at the first collective, keep each ring on one rail. On RoCE, also check the GID and the MTU on both nodes.
      set: [NCCL_CROSS_NIC=0]

- id: rdma.gpudirect-broken
  title: The NIC cannot reach GPU memory
  owner: admin
  explains: [rdma.retry-exceeded]
  advice:
    - kind: fix
      when: no_peermem
      text: Load the module that lets adapters reach GPU memory, and restart the job.
      command: sudo modprobe nvidia_peermem
    - kind: workaround
      text: Copy through host memory, which is slower. If the job then starts, GPUDirect RDMA is at fault.
      set: [NCCL_NET_GDR_LEVEL=LOC]
    - kind: fix
      text: Drain the node and install the GPU driver again after the RDMA drivers, so that nvidia_peermem is built for them. That needs a reboot.

- id: net.plugin
  title: The network plugin failed
  owner: admin
  explains: [net.socket-fallback]
  advice:
    - kind: test
      text: See which library {plugin} lacks, from inside the job's container.
      command: ldd {plugin}
    - kind: fix
      when: efa
      text: Install aws-ofi-nccl and libfabric where the job runs, and put their folders in LD_LIBRARY_PATH. This must then list EFA.
      command: fi_info -p efa -t FI_EP_RDM
    - kind: fix
      unless: efa
      text: Put a plugin built for this NCCL release on every node's LD_LIBRARY_PATH. NCCL then logs why it does or does not take it.
      set: [NCCL_DEBUG=INFO, "NCCL_DEBUG_SUBSYS=INIT,NET"]
    - kind: workaround
      text: Do without the plugin, and leave NCCL_NET unset. NCCL then takes InfiniBand or RoCE if there is any, or else TCP.
      set: [NCCL_NET_PLUGIN=none]
