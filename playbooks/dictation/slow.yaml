- id: benchmark-last-rows
  steps: [slow 1.3]
  command: grep -v INFO LOG | tail -8
  look: >-
    LOG is a saved run of nccl-tests; do not start one beside the job. A row's first number is its size in bytes. Paste the
    whole table to have its speed judged. If there is no such run, choose "Don't know".
  text: How does the benchmark end?
  answers:
    - {id: wrong-values, label: Out of bounds values is above 0, finds: collective.wrong-values}
    - {id: small, label: "0 OK, and the last size is 1048576 or less", finds: collective.latency-bound, rules_out: [collective.wrong-values]}
    - {id: large, label: "0 OK, and the last size is larger", rules_out: [collective.wrong-values]}

- id: network-in-use
  steps: [slow 2.1]
  command: grep -m5 -E 'Using net|IB_DISABLE|open libibv' LOG
  look: >-
    LOG is the job's output with NCCL_DEBUG=INFO. Take the first answer that fits. Pasting the log's start says more. If it
    prints nothing, choose "Don't know".
  text: Which network does NCCL use?
  answers:
    - id: one-node
      label: "Any: the job runs on one node"
      rules_out: [net.socket-fallback, rdma.disabled, rdma.no-device, rdma.no-library, net.plugin, net.slow-interface,
        rdma.port-down, rdma.no-subnet-manager, rdma.wrong-device, rdma.idle-rail, rdma.gpudirect-off, pcie.gpu-nic-distance,
        rdma.link-degraded, net.mtu-mismatch, rdma.link-flap, net.link-errors, rdma.congestion, net.shared-link]
    - id: ib
      label: Using network IB
      rules_out: [net.socket-fallback, rdma.disabled, rdma.no-device, rdma.no-library, net.slow-interface]
    - {id: plugin, label: "Using network, with a name other than IB or Socket", rules_out: [rdma.disabled]}
    - {id: disabled, label: NCCL_IB_DISABLE is set to 1, finds: rdma.disabled}
    - {id: no-verbs, label: Failed to open libibverbs, finds: rdma.no-library}
    - id: socket
      label: Using network Socket
      finds: net.socket-fallback
      suspects: [rdma.no-device, rdma.port-down, net.plugin]

- id: network-plugin-lines
  steps: [slow 2.1]
  command: grep -m6 -E 'NET/Plugin|OFI.*rovider' LOG
  look: Not finding libnccl-net.so is normal on InfiniBand and RoCE. EFA and Slingshot need it. The lines can be pasted.
  text: What became of the network plugin?
  answers:
    - {id: lacks-library, label: "It needs another library or version, such as libfabric", finds: net.plugin}
    - {id: tcp-provider, label: The selected provider is tcp or sockets, finds: net.socket-fallback, suspects: [net.plugin]}
    - {id: missing, label: "It is not found, and the network is EFA or Slingshot", finds: net.plugin}
    - {id: not-needed, label: "It is not found, and the network is another", rules_out: [net.plugin]}
    - {id: working, label: "The selected provider is efa or cxi", rules_out: [net.plugin, net.socket-fallback]}
    - {id: nothing, label: "Nothing, or something else", doubts: [net.plugin]}

- id: tcp-interface-speed
  steps: [slow 2.2]
  command: grep -s . /sys/class/net/*/speed
  look: >-
    Speeds in Mbit/s. NCCL's interface follows "NET/Socket : Using" in the job's log.
    Leave out docker, veth and other virtual links.
  text: Is NCCL's interface the fastest?
  answers:
    - {id: rdma, label: "It does not matter: data goes over RDMA", rules_out: [net.slow-interface]}
    - {id: slower, label: Another one that joins the nodes is several times as fast, finds: net.slow-interface}
    - {id: fastest, label: None is faster, rules_out: [net.slow-interface]}

- id: rail-states
  steps: [slow 2.1, slow 2.3]
  command: grep . /sys/class/infiniband/*/ports/*/state
  look: Ports without a cable are DOWN on healthy nodes too, so compare with a node that is fast.
  text: Are the training network's ports ACTIVE?
  answers:
    - {id: down, label: One is DOWN that is ACTIVE on other nodes, finds: rdma.port-down}
    - {id: init, label: One is in INIT, finds: rdma.no-subnet-manager}
    - {id: all-down, label: All are DOWN, suspects: [rdma.port-down]}
    - {id: active, label: "All are ACTIVE, or the same spare ones are DOWN everywhere", rules_out: [rdma.port-down, rdma.no-subnet-manager]}
    - {id: hidden, label: "No such file, though the node has RDMA adapters", finds: rdma.no-device}
    - id: no-rdma
      label: "No such file, and the node has none"
      rules_out: [rdma.port-down, rdma.no-subnet-manager, rdma.wrong-device, rdma.idle-rail, rdma.link-degraded]

- id: rails-taken
  steps: [slow 2.3]
  command: "grep -m2 'NET/IB : Using' LOG"
  look: >-
    Each port that NCCL took, such as [0]mlx5_0:1/IB. What follows OOB is no rail. The lines can be pasted. If it lists no
    port, choose "Don't know".
  text: Which ports did NCCL take?
  answers:
    - {id: mixed, label: Some end in /IB and some in /RoCE, finds: rdma.wrong-device}
    - {id: foreign, label: A storage or management port is among them, finds: rdma.wrong-device}
    - {id: fewer, label: Fewer than the node has for training, suspects: [rdma.idle-rail, rdma.port-down, rdma.wrong-device]}
    - {id: all, label: "All the training ports, and no other", rules_out: [rdma.wrong-device]}

- id: gpudirect-connections
  steps: [slow 2.4]
  command: grep -oh 'via NET.*/\w*' LOG | sort -u
  look: >-
    Whether the lines have GDRDMA. Before the A100, half of them lack it on healthy nodes. If it prints nothing, choose
    "Don't know".
  text: Do the connections use GPUDirect RDMA?
  answers:
    - {id: socket, label: They say NET/Socket, suspects: [net.socket-fallback]}
    - {id: all, label: Every line has GDRDMA, rules_out: [rdma.gpudirect-off, net.socket-fallback]}
    - {id: none, label: No line has it, finds: rdma.gpudirect-off, suspects: [pcie.gpu-nic-distance]}
    - {id: some, label: "Only some have it, on an A100 or later", suspects: [pcie.gpu-nic-distance, rdma.gpudirect-off]}
    - {id: older-gpu, label: "Only some have it, on an older GPU", doubts: [rdma.gpudirect-off]}

- id: transport-inside-node
  steps: [slow 2.5]
  command: grep -ohE 'via (P2P|SHM)|P2P_[DL].*' LOG | sort -u
  look: >-
    P2P is direct, and SHM goes through host memory. Without NVLink, distant GPUs use SHM on healthy nodes too. If it prints
    nothing, choose "Don't know".
  text: How do the GPUs of one node talk?
  answers:
    - {id: switched-off, label: "P2P_DISABLE is set to 1, or P2P_LEVEL to LOC", finds: gpu.p2p-off}
    - {id: shm-with-nvlink, label: "Only via SHM, though the GPUs have NVLink", finds: gpu.p2p-off}
    - {id: shm, label: "Only via SHM, without NVLink", suspects: [gpu.p2p-off]}
    - {id: both, label: Both via P2P and via SHM, doubts: [gpu.p2p-off]}
    - {id: p2p, label: Only via P2P, rules_out: [gpu.p2p-off]}

- id: tuning-settings
  steps: [slow 3.1]
  command: grep -ohE 'NCCL_(ALGO|PROTO|MAX|BUFF).*' LOG | sort -u
  look: The value at the end of each line. On AWS the plugin sets NCCL_PROTO to simple itself. The lines can be pasted.
  text: Is NCCL's tuning overridden?
  answers:
    - {id: ll-or-tree, label: "PROTO is LL alone, or ALGO is Tree alone", finds: collective.forced-algorithm}
    - {id: few-channels, label: "MAX_NCHANNELS or MAX_CTAS is 4 or less, with NVLink or several rails", finds: collective.forced-algorithm}
    - {id: small-buffer, label: BUFFSIZE is 262144 or less, finds: collective.forced-algorithm}
    - {id: narrowed, label: "ALGO is Ring alone, or PROTO is LL128 alone", suspects: [collective.forced-algorithm]}
    - {id: usual, label: "Other values, or nothing is printed", doubts: [collective.forced-algorithm]}

- id: debug-settings
  steps: [slow 3.1]
  command: grep -zE 'DEBUG|BLOCKING' /proc/PID/environ | xargs -0
  look: PID is a rank's. Run it as the job's user. NCCL_DEBUG=INFO alone costs nothing after start-up.
  text: Is heavy debugging on?
  answers:
    - {id: blocking, label: CUDA_LAUNCH_BLOCKING=1, finds: launch.debug-overhead}
    - {id: detail, label: TORCH_DISTRIBUTED_DEBUG=DETAIL, finds: launch.debug-overhead}
    - {id: every-call, label: "NCCL_DEBUG=TRACE, or INFO with a SUBSYS of ALL or COLL", suspects: [launch.debug-overhead]}
    - {id: none, label: None of these, rules_out: [launch.debug-overhead]}

- id: gpu-nic-matrix
  steps: [slow 4.1, slow 4.2]
  command: nvidia-smi topo -m | grep GPU
  look: >-
    Each GPU's row, under the training NICs. PIX and PXB are near; PHB, NODE and SYS are far. One near NIC is enough.
    Virtual machines and Grace show none even when healthy. If it is one of those, or has no NIC column, choose "Don't
    know".
  text: Does every GPU have a near NIC?
  answers:
    - {id: far, label: A GPU of the job's has no PIX or PXB under any NIC, finds: pcie.gpu-nic-distance}
    - {id: crowded, label: "Yes, but four or more GPUs are PIX to each other", suspects: [pcie.oversubscribed]}
    - {id: near, label: "Yes, each has one", doubts: [pcie.gpu-nic-distance, pcie.oversubscribed]}

- id: gpu-link-widths
  steps: [slow 4.2]
  command: nvidia-smi -q | grep '[0-9]x$'
  look: >-
    Max and then Current, for each GPU. Run it while the job works, because an idle GPU may narrow its link. If the GPUs are
    idle, or it is Grace, choose "Don't know".
  text: Is each GPU's PCIe link at full width?
  answers:
    - {id: one-narrow, label: "Under load, one GPU's Current is below the others'", finds: pcie.link-degraded}
    - {id: all-narrow, label: "Under load, all are below Max, and it is not Grace", suspects: [pcie.link-degraded]}
    - {id: full, label: Current equals Max, doubts: [pcie.link-degraded]}

- id: nic-pcie-links
  steps: [slow 4.2]
  command: grep . /sys/class/infiniband/*/device/current_link*
  look: >-
    Each adapter's PCIe speed and width. Compare the training adapters only; others are often smaller. If it gives no
    numbers, choose "Don't know".
  text: Are the adapters' PCIe links alike?
  answers:
    - {id: one-lower, label: One has a lower speed or width than the rest, finds: pcie.link-degraded}
    - {id: alike, label: They are alike, doubts: [pcie.link-degraded]}

- id: acs-redirect-count
  steps: [slow 4.3]
  command: sudo lspci -vv | grep -c 'ACSCtl.*ReqRedir+'
  look: The number of PCIe ports that redirect. Without root it is always 0. Virtual machines and Grace need ACS.
  text: Does any port redirect peer traffic?
  answers:
    - {id: needed, label: It is a virtual machine or Grace, rules_out: [pcie.acs]}
    - {id: some, label: The number is above 0, suspects: [pcie.acs]}
    - {id: none, label: The number is 0, rules_out: [pcie.acs]}

- id: iommu-group-types
  steps: [slow 4.3]
  command: cat /sys/kernel/iommu_groups/*/type | sort -u
  look: DMA means that the IOMMU translates, and identity that it does not. Virtual machines and Grace need it to.
  text: Does the IOMMU translate?
  answers:
    - {id: needed, label: It is a virtual machine or Grace, rules_out: [pcie.iommu]}
    - {id: translates, label: DMA or DMA-FQ is there, suspects: [pcie.iommu]}
    - {id: passes, label: "Only identity, or: No such file", rules_out: [pcie.iommu]}

- id: rank-cpu-list
  steps: [slow 4.4]
  command: grep Cpus_allowed_list /proc/PID/status
  look: The CPUs that a rank may use; try two ranks' PIDs. Its GPU's own are under CPU Affinity in nvidia-smi topo -m.
  text: Which CPUs may a rank use?
  answers:
    - {id: shared, label: Several ranks have the same one or two, finds: host.cpu-affinity}
    - {id: one, label: Each has just one, finds: host.cpu-affinity}
    - {id: one-core, label: "Each has two, such as 0,64", suspects: [host.cpu-affinity]}
    - {id: far, label: "Many, but none of its GPU's own", finds: host.numa}
    - {id: near, label: "Many, with its GPU's own among them", doubts: [host.cpu-affinity, host.numa]}

- id: rail-rates
  steps: [slow 5.1]
  command: grep . /sys/class/infiniband/*/ports/*/rate
  look: Compare the ACTIVE ports of the training network only. Spare, storage and management ports often show less.
  text: Do the training ports have one rate?
  answers:
    - {id: one-lower, label: One is slower than the rest, finds: rdma.link-degraded}
    - {id: all-lower, label: "All alike, but slower than on other nodes", finds: rdma.link-degraded}
    - {id: alike, label: "All alike, here and on other nodes", rules_out: [rdma.link-degraded]}
    - {id: no-rdma, label: No such file, rules_out: [rdma.link-degraded]}

- id: mtu-across-nodes
  steps: [slow 5.1]
  command: cat /sys/class/net/IFACE/mtu
  look: IFACE is an interface of the training network. Run it on each node. 1500 everywhere is no fault.
  text: Do the nodes show the same number?
  answers:
    - {id: differ, label: They differ, finds: net.mtu-mismatch}
    - {id: same, label: They are the same, doubts: [net.mtu-mismatch]}

# One named port, because reading the counters of an NVSwitch's management port floods the kernel log.
- id: rail-counters
  steps: [slow 5.2, slow 5.3]
  command: grep -r . /sys/class/infiniband/DEV/ports/1/counters
  look: >-
    DEV is a port that the job uses, such as mlx5_0. Run it twice, a minute apart.
    Only a number that rises counts, however large the others are.
  text: Which numbers rise, apart from data and packets?
  answers:
    - {id: link-downed, label: link_downed, finds: rdma.link-flap}
    - {id: errors, label: "symbol_error, port_rcv_errors or link_error_recovery", finds: net.link-errors}
    - {id: discards, label: "port_xmit_discards, or port_xmit_wait ten times as fast as elsewhere", suspects: [rdma.congestion]}
    - {id: idle, label: "None, and data rises only on the job's other ports", finds: rdma.idle-rail}
    - id: none
      label: "None, or only port_xmit_wait, as on the other ports"
      doubts: [rdma.link-flap, net.link-errors, rdma.congestion, rdma.idle-rail]

- id: ethernet-counters
  steps: [slow 5.2, slow 5.3]
  command: ethtool -S IFACE | grep -E 'crc_err|pause_dur'
  look: For Ethernet and RoCE; IFACE is a training interface. Run it twice, ten seconds apart. Old counts mean nothing.
  text: Which numbers rise?
  answers:
    - {id: crc, label: CRC errors, finds: net.link-errors}
    - {id: paused, label: "A pause duration, by a million or more", suspects: [rdma.congestion]}
    - {id: none, label: "None, or pauses by less, or nothing is printed", doubts: [net.link-errors, rdma.congestion]}

- id: clock-reasons
  steps: [slow 6.1]
  command: "nvidia-smi -q | grep ': Active'"
  look: Why GPUs run below their top clock. Run it three times while the job works. A power cap under load is normal.
  text: Which reasons are there every time?
  answers:
    - {id: hardware, label: "HW Slowdown, HW Thermal or HW Power Brake", finds: gpu.throttled}
    - {id: warm, label: SW Thermal Slowdown, suspects: [gpu.throttled]}
    - {id: normal, label: "Only SW Power Cap, Idle or a clock setting", doubts: [gpu.throttled]}
    - {id: nothing, label: "Nothing is printed, on any node", rules_out: [gpu.throttled]}

- id: inactive-nvlinks
  steps: [slow 6.2]
  command: nvidia-smi nvlink -s | grep -v GB/s
  look: A line for each GPU, and below it the links that do not work. PCIe cards have unused links even when healthy.
  text: Does one GPU have more inactive links?
  answers:
    - {id: uneven, label: "Yes: one has inactive links that the others do not", finds: gpu.nvlink-down}
    - {id: all-down, label: "All links are inactive, on SXM GPUs without MIG", suspects: [gpu.nvlink-down]}
    - {id: even, label: "No: they are alike, or nothing is printed", doubts: [gpu.nvlink-down]}

- id: gpu-power-and-use
  steps: [slow 7.1]
  command: nvidia-smi dmon -s pu -c 1
  look: The pwr and sm columns of the job's GPUs. One that waits in NCCL shows sm 100 at low power. Run it five times.
  text: Is the same GPU the odd one each time?
  answers:
    - {id: one-idle, label: "One has a low sm, while the others are at 100", finds: collective.straggler}
    - {id: one-working, label: "All are at 100, but one draws far more power", finds: collective.straggler}
    - {id: all-idle, label: All often have a low sm, suspects: [storage.slow, host.cpu-affinity]}
    - {id: alike, label: "They are alike, or the odd one changes", doubts: [collective.straggler]}

- id: largest-collective
  steps: [slow 7.2]
  command: grep -oh ' count [0-9]*' LOG | sort -uV
  look: >-
    The last line, which is the largest collective in elements. It needs a log of some steps with the COLL subsystem. If it
    prints nothing, choose "Don't know".
  text: How large is the largest?
  answers:
    - {id: tiny, label: Four digits or fewer, finds: collective.latency-bound}
    - {id: small, label: Five or six digits, suspects: [collective.latency-bound]}
    - {id: large, label: Seven digits or more, doubts: [collective.latency-bound]}

- id: waits-for-storage
  steps: [slow 7.3]
  command: vmstat 1 5
  look: Column b counts the processes that wait for I/O. Leave out the first row, and do not run it during a save.
  text: Do processes wait for I/O?
  answers:
    - {id: always, label: b is above 0 in every row, suspects: [storage.slow]}
    - {id: seldom, label: b is mostly 0, doubts: [storage.slow]}

- id: route-to-file-server
  steps: [slow 7.3]
  command: ip route get SERVER
  look: SERVER is the file server's address, which mount shows after addr=. Read the name after "dev". Nothing is sent.
  text: Do files take the collectives' link?
  answers:
    - {id: same, label: It is an interface that carries NCCL's data, suspects: [net.shared-link]}
    - {id: other, label: It is another one, rules_out: [net.shared-link]}
    - {id: local, label: The job uses only local disks, rules_out: [net.shared-link]}
