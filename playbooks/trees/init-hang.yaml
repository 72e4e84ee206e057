- symptom: init-hang
  title: NCCL init hang
  signs: The job starts, then waits or fails before its first step.
  steps:
    - id: "1.1"
      title: Which job is it?
      checks: The job's ranks, launcher, NCCL version and logs, from /proc.
      why: Every later step takes the job's view, with its variables and namespaces, and not this shell's.
      rule: job
      facts: [jobs]
      commands:
        - ps -o pid,user,stat,etime,args -p {pids}
        - fuser -v /dev/nvidia[0-9]*
      next: "1.2"
      branches:
        nothing: {to: end, because: there is no job and no log to look at}

    - id: "1.2"
      title: Is it stuck at all?
      checks: Whether reads, writes, compilers or the log move between two samples.
      why: >-
        Loading, saving and compiling look like a hang from outside. CPU use proves nothing,
        because a rank that waits in NCCL spins.
      rule: start-up-activity
      facts: [jobs, logs]
      causes: [job.busy, collective.rank-absent, storage.hung, job.stale-lock]
      commands:
        - watch -d -n1 cat /proc/{pid}/io
        - ls -l --time-style=full-iso {log}
        - ls -l --time-style=full-iso LOG
      next: "2.1"
      branches:
        busy: {to: "9.1", because: the job is still working}

    - id: "2.1"
      title: Does the master resolve?
      checks: What MASTER_ADDR and this node's own name resolve to, in the job's hosts file and resolver.
      why: A name that is unknown, or that gives loopback, sends ranks to the wrong place before NCCL starts.
      rule: master-name
      facts: [rendezvous, links]
      causes: [rendezvous.name-resolution]
      commands:
        - getent ahosts {master} "$(hostname)"
        - getent ahosts "$MASTER_ADDR" "$(hostname)"
      next: "2.2"

    - id: "2.2"
      title: Does the master answer?
      checks: Whether the rendezvous port has the job's listener, and whether ranks are connected to it.
      why: Ranks get NCCL's id through the master. Its clients retry a refusal in silence until they time out.
      rule: master
      facts: [rendezvous, sockets, logs]
      causes: [rendezvous.unreachable, rendezvous.port-in-use]
      commands:
        - ss -tanp sport = {master_port} or dport = {master_port}
        - ss -tanp 'sport = 29500 or dport = 29500'
      next: "3.1"
      branches:
        unreachable: {to: "5.2", because: the ranks have not met}

    - id: "3.1"
      title: Did every rank start?
      checks: The ranks that are there against the number that the launcher and NCCL expect.
      why: NCCL waits for every rank, for ever and without a word. One that never started hangs all the others.
      rule: ranks
      facts: [jobs, logs]
      causes: [launch.missing-ranks, job.rank-crashed]
      commands:
        - for p in $(pgrep -x {name}); do grep -zE '^(RANK|LOCAL_WORLD_SIZE)=' /proc/$p/environ | xargs -0; done
        - grep -ho 'rank [0-9]* nranks [0-9]*' {log} | sort -uV
        - grep -ho 'rank [0-9]* nranks [0-9]*' LOG | sort -uV
      next: "3.2"

    - id: "3.2"
      title: Do the ranks agree?
      checks: Rank numbers, GPUs, world sizes, NCCL versions and settings, from one rank to the next.
      why: NCCL's root gives up on a duplicate or a mismatch, and leaves everyone else waiting.
      rule: agreement
      facts: [jobs, logs]
      causes: [launch.duplicate-rank, launch.duplicate-gpu, launch.too-many-ranks, launch.version-mismatch, launch.config-mismatch]
      commands:
        - grep -zE '^(NCCL_|RANK|WORLD_SIZE|CUDA_VISIBLE)' /proc/{pid}/environ | xargs -0n1
        - grep -hE 'NCCL version|set by environment' LOG | cut -d' ' -f3- | sort | uniq -c
      next: "3.3"

    - id: "3.3"
      title: Are the settings valid?
      checks: Each NCCL variable's name and value, against what this release reads.
      why: NCCL ignores a misspelt name in silence, and reads the value "true" as 0.
      rule: settings
      facts: [jobs, settings, logs]
      causes: [launch.invalid-setting]
      commands:
        - grep -z ^NCCL_ /proc/{pid}/environ | xargs -0n1; grep -s . /etc/nccl.conf
        - env | grep ^NCCL_; grep -s . /etc/nccl.conf
      next: "3.4"

    - id: "3.4"
      title: How far did each get?
      checks: Each rank's phase of start-up, from its log or, without one, from its sockets.
      why: >-
        Bootstrap needs every rank and TCP in both directions. Once it has passed, the trouble is in
        the data path. A rank without its RAS line has a ring neighbour that is absent or unreachable.
      rule: progress
      facts: [jobs, logs, sockets]
      causes: [launch.missing-ranks, net.firewall, net.wrong-interface, net.mtu-mismatch, net.no-route]
      commands:
        - grep -E 'Using network|Init (START|COMPLETE)|RAS client|timings' {log}
        - grep -E 'Using network|Init (START|COMPLETE)|RAS client|timings' LOG
      next: "4.1"

    - id: "4.1"
      title: Did NCCL find an interface?
      checks: NCCL's choice of interface, as logged, as seen in its listeners, or worked out for its version and settings.
      why: NCCL_SOCKET_IFNAME has no fallback. It takes prefixes, not globs, and a quote or a space is part of the name.
      rule: interface-found
      facts: [logs, links, settings, sockets]
      causes: [net.no-interface]
      commands:
        - grep -z ^NCCL_SOCKET /proc/{pid}/environ; ip -br addr
        - grep -E 'SOCKET_IFNAME|Bootstrap ?:' {log}
        - ip -br addr
      next: "4.2"
      branches:
        none: {to: "9.1", because: NCCL has no interface}
        one-node: {to: "7.1", because: the job runs on one node}

    - id: "4.2"
      title: Can others reach that one?
      checks: Whether the interface is loopback, a container bridge, a management link, or on another network than the peers'.
      why: >-
        NCCL takes the first interface by index and tells the other ranks to call it there.
        Routes and reachability play no part in its choice.
      rule: interface-reachable
      facts: [logs, links, sockets]
      causes: [net.wrong-interface]
      commands:
        - ss -ltnp | grep pid={pid},
        - grep -E 'Bootstrap ?:|NET/Socket' {log}
        - ip -br addr
      next: "4.3"
      branches:
        unreachable: {to: "9.1", because: no peer can reach the interface}

    - id: "4.3"
      title: Is it the fast one?
      checks: The speed of the interfaces that carry data over TCP, against the others on the node.
      why: A management port often comes first by index. It costs only speed, and none when data goes over RDMA.
      rule: interface-speed
      facts: [logs, links, sockets]
      causes: [net.slow-interface]
      commands:
        - grep -s . /sys/class/net/*/speed
      next: "5.1"

    - id: "5.1"
      title: Is its link up?
      checks: The state and carrier of each interface under the job's sockets.
      why: A link that is down keeps its address, so sockets stay open and wait. Before 2.28 NCCL even chooses such links.
      rule: link
      facts: [links, sockets]
      causes: [net.interface-down]
      commands:
        - ip -br link
      next: "5.2"
      branches:
        down: {to: "9.1", because: the link is down}

    - id: "5.2"
      title: Do connections get through?
      checks: Sockets that stay in SYN-SENT or resend the same data, and failed connects in the log.
      why: A dropped connection and a missing rank write the same log. Only the sockets tell them apart.
      rule: connections
      facts: [sockets, logs]
      causes: [net.firewall, net.no-route, net.wrong-interface, job.rank-crashed]
      commands:
        - ss -tnpi state syn-sent state established
      next: "5.3"
      branches:
        quiet: {to: "5.4", because: no call goes unanswered}
        offline: {to: "5.6", because: routes and firewall rules are not in a log}
        stalled: {to: "5.6", because: connections open and then stall}

    - id: "5.3"
      title: Is there a path to the peer?
      checks: The route to each silent peer, the interface that it leaves by, and whether the next hop answers ARP.
      why: >-
        A peer that answers ARP but not TCP is filtered. One that answers neither is not on this network.
        An address behind another interface means that the peer chose differently.
      rule: path
      facts: [links, sockets]
      causes: [net.no-route, net.wrong-interface, net.firewall]
      commands:
        - ip route get {peer}; ip neigh
        - ip route; ip neigh
      next: "5.4"
      branches:
        no-path: {to: "9.1", because: packets never reach the peer}

    - id: "5.4"
      title: Do replies find their way?
      checks: Address families, the route back to each peer, rp_filter, and interfaces that share a subnet.
      why: With strict rp_filter, the kernel drops a packet that comes in by another interface than the reply would leave by.
      rule: addressing
      facts: [links, sockets, logs]
      causes: [net.address-family, net.no-route]
      commands:
        - ip -br addr; sysctl -a -r '\.(rp_filter|arp_ignore)$'
      next: "5.5"

    - id: "5.5"
      title: Does a firewall block NCCL?
      checks: What this node's nftables and iptables rules do with a connection to or from the job's ports.
      why: NCCL listens on random ephemeral ports, and every rank calls others. An open MASTER_PORT is not enough.
      rule: firewall
      facts: [firewall, sockets, links]
      causes: [net.firewall]
      commands:
        - sudo nft list ruleset; sudo iptables-save -c
      next: "5.6"
      branches:
        blocked: {to: "9.1", because: the firewall explains it}

    - id: "5.6"
      title: Do large packets pass?
      checks: Whether full-size segments are resent for ever while small ones to the same peer pass.
      why: A switch with a smaller MTU drops large frames in silence. Ping, ssh and bootstrap all still work.
      rule: mtu
      facts: [sockets, links]
      causes: [net.mtu-mismatch, net.no-route, net.firewall]
      commands:
        - ss -tni dst {peer}
        - ss -tni state established
      next: "5.7"
      branches:
        settled: {to: "6.1", because: nobody waits in bootstrap}

    - id: "5.7"
      title: Do the other nodes run it?
      checks: Whether every rank is alive on the other nodes, which cannot be seen from here.
      why: If they all are, something between the nodes blocks bootstrap. If not, the network is innocent.
      question:
        id: other-nodes
        text: On the job's other nodes, is every rank running?
        answers:
          - {id: all, label: "Yes, all are running", rules_out: [launch.missing-ranks]}
          - {id: some-missing, label: "No, some are missing", finds: launch.missing-ranks}
      causes: [launch.missing-ranks]
      commands:
        - srun --overlap --jobid {slurm_job} -N "$(squeue -hj {slurm_job} -o %D)" --ntasks-per-node 1 -l pgrep -c -x {name}
        - ssh NODE pgrep -a -x {name}
        - ssh NODE pgrep -a python
      next: "6.1"

    - id: "6.1"
      title: Can the job use RDMA?
      checks: The RDMA devices, their device files, the verbs library and any network plugin, as the job sees them.
      why: A working TCP path proves nothing about RDMA, and containers often lack one of its parts.
      rule: rdma-access
      facts: [rdma, logs]
      causes: [rdma.no-device, rdma.no-library, rdma.disabled, net.plugin]
      commands:
        - ls /proc/{pid}/root/dev/infiniband /sys/class/infiniband
        - ibv_devices; ls /dev/infiniband
      next: "6.2"
      branches:
        no-rdma: {to: "7.1", because: the job does not use RDMA}

    - id: "6.2"
      title: Are its RDMA ports up?
      checks: The ports that NCCL_IB_HCA selects, with their state, subnet manager and link layer.
      why: NCCL skips a port that is down without a word, and takes names as prefixes.
      rule: rdma-ports
      facts: [rdma, logs]
      causes: [rdma.port-down, rdma.no-subnet-manager, rdma.wrong-device]
      commands:
        - grep . /sys/class/infiniband/*/ports/*/{state,phys_state,link_layer}
      next: "6.3"

    - id: "6.3"
      title: Can RDMA reach its peers?
      checks: The GID that NCCL takes, the partition key, and which rails reach each other.
      why: A wrong GID shows only at the first collective, as a retry error that names the peer.
      rule: rdma-addressing
      facts: [rdma, links, logs]
      causes: [rdma.wrong-gid, rdma.cross-rail, rdma.retry-exceeded]
      commands:
        - grep -s . /sys/class/infiniband/*/ports/*/gid_attrs/types/*
      next: "6.4"

    - id: "6.4"
      title: Can it pin memory?
      checks: The job's limit on locked memory, and whether GPU memory can be registered.
      why: RDMA pins its buffers. The limit that counts is the job's, which a daemon often sets lower than a shell's.
      rule: memlock
      facts: [rdma, system, logs]
      causes: [rdma.memlock, rdma.gpudirect-broken]
      commands:
        - grep 'locked memory' /proc/{pid}/limits
        - ulimit -l
      next: "7.1"

    - id: "7.1"
      title: Is there shared memory?
      checks: The room in the job's /dev/shm, and whether cuMem host memory can work.
      why: Each connection within a node takes about 10 MB, and containers get 64 MB by default.
      rule: shared-memory
      facts: [system, logs]
      causes: [host.shm, host.cumem]
      commands:
        - df -h /proc/{pid}/root/dev/shm
        - df -h /dev/shm
      next: "7.2"

    - id: "7.2"
      title: Do limits get in the way?
      checks: Open descriptors against their limit, and whether the job can see the PCI tree in sysfs.
      why: NCCL opens several sockets for each peer, and builds its topology from sysfs.
      rule: limits
      facts: [system, logs]
      causes: [host.fd-limit, host.sysfs-hidden]
      commands:
        - grep 'open files' /proc/{pid}/limits; ls /proc/{pid}/fd | wc -l
        - ulimit -Hn; ls /sys/class/pci_bus
      next: "8.1"

    - id: "8.1"
      title: Are the GPUs and driver there?
      checks: The GPUs on the bus against those that the driver knows, the versions of driver and CUDA, and MIG.
      why: A driver that was upgraded without a reboot, or is older than the job's CUDA, fails every rank on the node.
      rule: gpu-driver
      facts: [gpus, pcie, logs]
      causes: [gpu.driver-mismatch, gpu.arch-unsupported, gpu.mig]
      commands:
        - nvidia-smi; cat /proc/driver/nvidia/version
      next: "8.2"
      branches:
        no-gpus: {to: "9.1", because: the node has no GPU}

    - id: "8.2"
      title: Are the GPUs healthy?
      checks: ECC errors, remapped rows, the recovery action, and Xid and SXid events in the kernel log.
      why: A GPU that needs a reset blocks its rank inside the driver, and every other rank then waits.
      rule: gpu-health
      facts: [gpus, kernel, logs]
      causes: [gpu.fault]
      commands:
        - nvidia-smi -q -d ECC,ROW_REMAPPER; sudo dmesg -T | grep -i xid
      next: "8.3"

    - id: "8.3"
      title: Is the GPU fabric ready?
      checks: Fabric Manager, NVLink, IMEX, and whether the job's GPUs may reach each other.
      why: On a node with NVSwitch, CUDA cannot start until Fabric Manager has trained the links.
      rule: gpu-fabric
      facts: [gpus, pcie, logs]
      causes: [gpu.fabric-manager, gpu.nvlink-down, gpu.imex, gpu.p2p-off]
      commands:
        - nvidia-smi -q | grep -A3 Fabric; systemctl status nvidia-fabricmanager
      next: "8.4"

    - id: "8.4"
      title: Does PCIe pass peer traffic?
      checks: ACS and the IOMMU, on the path between the devices that the job uses.
      why: They redirect peer traffic through the CPU, which can hang it. Virtual machines and Grace need them on.
      rule: pcie
      facts: [pcie, gpus, rdma, logs]
      causes: [pcie.acs, pcie.iommu, pcie.p2p-broken]
      commands:
        - sudo lspci -vvv | grep -i acsctl; cat /sys/kernel/iommu_groups/*/type | uniq -c
      next: "9.1"

    - id: "9.1"
      title: Any other error in the logs?
      checks: Errors that no other step explains, and NCCL warnings that unstick does not know.
      why: The loudest error is usually a victim's. It still shows that something is wrong.
      rule: log-errors
      facts: [logs]
      commands:
        - grep -n -m5 -A2 'NCCL WARN' {log}
        - grep -n -m5 -A2 'NCCL WARN' LOG
      next: end
