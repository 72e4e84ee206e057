- symptom: slow
  title: Slow communication
  signs: The job runs, but more GPUs or nodes made it no faster.
  steps:
    - {id: "1.1", like: "1.1", next: "1.2", branches: {nothing: {to: end, because: there is no job and no log to look at}}}

    - id: "1.2"
      title: Has it started?
      checks: Whether every rank has finished NCCL's start-up.
      why: A job that waits in start-up is stuck, not slow, and has a tree of its own.
      rule: started
      facts: [jobs, logs, sockets]
      commands:
        - grep -c 'Init COMPLETE' {log}
        - grep -c 'Init COMPLETE' LOG
      next: "1.3"
      branches:
        starting: {to: "8.1", because: the job is still in start-up}

    - id: "1.3"
      title: What does a benchmark say?
      checks: The bus bandwidth of nccl-tests at its largest sizes, against published results for that hardware and scale.
      why: Small messages are slow on healthy hardware too, so the average in the last line says little.
      rule: benchmark
      facts: [logs]
      causes: [collective.wrong-values]
      commands:
        - all_reduce_perf -b 1M -e 8G -f 2 -g 8
      next: "2.1"

    - id: "2.1"
      title: Does data go over RDMA?
      checks: The network in NCCL's "via" lines or, without a log, the job's open devices and the bytes in its sockets.
      why: NCCL falls back to TCP without a warning when a device, library or plugin is missing. The job runs, many times slower.
      rule: transport
      facts: [logs, rdma, sockets, links]
      causes: [net.socket-fallback, rdma.disabled, rdma.no-device, rdma.no-library, net.plugin, rdma.port-down, rdma.no-subnet-manager]
      commands:
        - grep -oh 'via NET/[A-Za-z]*' {log} | sort | uniq -c
        - ls -l /proc/{pid}/fd | grep uverbs
        - grep -oh 'via NET/[A-Za-z]*' LOG | sort | uniq -c
      next: "2.2"
      branches:
        one-node: {to: "2.5", because: the job runs on one node}

    - id: "2.2"
      title: Is TCP on the fast link?
      checks: The speed of the interfaces that carry data over TCP, against the others on the node.
      why: A management port often comes first by index, and the slowest link in a ring sets its pace.
      rule: tcp-interface
      facts: [logs, links, sockets]
      causes: [net.slow-interface]
      commands:
        - grep -s . /sys/class/net/*/speed
      next: "2.3"

    - id: "2.3"
      title: Is every rail in use?
      checks: The RDMA ports that NCCL took against those that the node has, and the bytes that each one moves.
      why: NCCL leaves out a port that is down or not named, and takes any whose name only begins the same.
      rule: rails
      facts: [logs, rdma, counters]
      causes: [rdma.port-down, rdma.no-subnet-manager, rdma.wrong-device, rdma.no-device, rdma.idle-rail]
      commands:
        - grep . /sys/class/infiniband/*/ports/*/{state,rate}
      next: "2.4"

    - id: "2.4"
      title: Is GPUDirect RDMA on?
      checks: Whether the "via" lines end in GDRDMA or, without a log, whether adapters can reach GPU memory.
      why: Without it, every byte is copied through host memory on both sides.
      rule: gpudirect
      facts: [logs, rdma]
      causes: [rdma.gpudirect-off, pcie.gpu-nic-distance]
      commands:
        - grep 'via NET' {log} | grep -vc GDRDMA
        - lsmod | grep peermem; cat /proc/driver/nvidia/version
      next: "2.5"

    - id: "2.5"
      title: Do GPUs talk directly?
      checks: Whether GPUs of one node use P2P, or go through shared memory or the network.
      why: NVLink is ten times as fast as a copy through host memory.
      rule: inside-node
      facts: [logs, gpus, settings]
      causes: [gpu.p2p-off]
      commands:
        - grep -oh 'via [A-Z2]*' {log} | sort | uniq -c
        - nvidia-smi topo -p2p r
      next: "3.1"

    - id: "3.1"
      title: Do settings cost speed?
      checks: Forced algorithms and protocols, limits on channels, and heavy debug output.
      why: A setting that once worked round a fault stays in the launch script, and keeps NCCL from tuning itself.
      rule: costly-settings
      facts: [jobs, settings, logs]
      causes: [collective.forced-algorithm, launch.debug-overhead]
      commands:
        - grep -z ^NCCL_ /proc/{pid}/environ | xargs -0n1; grep -s . /etc/nccl.conf
        - grep -h 'set by environment' {log} | cut -d' ' -f5- | sort -u
        - env | grep ^NCCL_; grep -s . /etc/nccl.conf
      next: "4.1"

    - id: "4.1"
      title: Is each GPU near its NIC?
      checks: The PCIe path from each of the job's GPUs to the nearest adapter that it uses.
      why: Beyond a shared PCIe switch, data crosses the CPU, and NCCL gives up GPUDirect RDMA.
      rule: nic-distance
      facts: [pcie, rdma, gpus]
      causes: [pcie.gpu-nic-distance]
      commands:
        - nvidia-smi topo -m
      next: "4.2"

    - id: "4.2"
      title: Is PCIe at full speed?
      checks: Each link on the job's paths against what both its ends can do, and the switches' uplinks against what they carry.
      why: A link that trained at half its width works without an error. An idle GPU slows its link on purpose.
      rule: pcie-links
      facts: [pcie, load, rdma, gpus]
      causes: [pcie.link-degraded, pcie.oversubscribed]
      commands:
        - grep -s . /sys/bus/pci/devices/*/{current,max}_link_{speed,width}
      next: "4.3"

    - id: "4.3"
      title: Does PCIe take a detour?
      checks: ACS and the IOMMU, on the path between the devices that the job uses.
      why: They send peer traffic up to the CPU and back. Virtual machines and Grace need them on.
      rule: pcie-redirect
      facts: [pcie, gpus, rdma]
      causes: [pcie.acs, pcie.iommu]
      commands:
        - sudo lspci -vvv | grep -i acsctl; cat /sys/kernel/iommu_groups/*/type | uniq -c
      next: "4.4"

    - id: "4.4"
      title: Do ranks get enough CPU?
      checks: The processors that each rank may use, their distance from its GPU, and the job's CPU quota.
      why: Each rank needs a core to launch work and one for NCCL's proxy. mpirun and containers often give it less.
      rule: cpu-placement
      facts: [usage, pcie, logs, gpus]
      causes: [host.cpu-affinity, host.numa]
      commands:
        - taskset -cp {pid}; nvidia-smi topo -m
        - nproc; nvidia-smi topo -m
      next: "5.1"

    - id: "5.1"
      title: Are ports at full rate?
      checks: Each port's rate and MTU against its siblings.
      why: A link with a bad lane comes up narrower or slower, and still reads ACTIVE.
      rule: port-rates
      facts: [rdma, links, counters, sockets]
      causes: [rdma.link-degraded, net.mtu-mismatch]
      commands:
        - grep . /sys/class/infiniband/*/ports/*/rate /sys/class/net/*/mtu
      next: "5.2"

    - id: "5.2"
      title: Are errors rising?
      checks: Link flaps, damaged packets and retransmits on the job's links, between two samples.
      why: Old counts mean nothing. What rises now is being sent again, and every rank waits for it.
      rule: link-errors
      facts: [counters, sockets, kernel, logs, rdma, links]
      causes: [rdma.link-flap, net.link-errors]
      commands:
        - watch -d grep . /sys/class/infiniband/*/ports/*/counters/{link_downed,symbol_error,port_rcv_errors}
      next: "5.3"

    - id: "5.3"
      title: Is the fabric congested?
      checks: Waits to send, pause frames, ECN marks and discards, against the throughput and the other ports.
      why: Some back-pressure is the fabric at work. It is a fault when it holds a port far below its rate.
      rule: congestion
      facts: [counters, rdma, links]
      causes: [rdma.congestion]
      commands:
        - watch -d grep -s . /sys/class/infiniband/*/ports/*/*counters/{port_xmit_wait,*cnp*}
      next: "6.1"

    - id: "6.1"
      title: Is a GPU throttled?
      checks: Each GPU's clock, power limit and reasons for slowing down, against its siblings.
      why: The slowest GPU sets the pace of every step. A power cap under load is normal.
      rule: throttling
      facts: [load, gpus]
      causes: [gpu.throttled]
      commands:
        - nvidia-smi -q -d PERFORMANCE,CLOCK,POWER
      next: "6.2"

    - id: "6.2"
      title: Are the NVLinks sound?
      checks: Each GPU's active links against its siblings, and their errors between two samples.
      why: A GPU with fewer links slows every collective that passes through it.
      rule: nvlinks
      facts: [gpus, load]
      causes: [gpu.nvlink-down]
      commands:
        - nvidia-smi nvlink --status; nvidia-smi nvlink -e
      next: "7.1"

    - id: "7.1"
      title: Do all wait for one rank?
      checks: Whether one GPU is idle, or alone at work, while its siblings spin in a collective.
      why: A GPU that waits in NCCL shows 100% use, but draws little power. The time looks like communication, and is not.
      rule: straggler
      facts: [load, jobs, gpus, usage]
      causes: [collective.straggler]
      commands:
        - nvidia-smi dmon -s pu
      next: "7.2"

    - id: "7.2"
      title: Do messages fill the link?
      checks: The sizes of the job's collectives, against the size at which bandwidth starts to matter.
      why: Each step of a collective costs a fixed delay. Small messages get slower with more nodes, whatever the link.
      rule: message-size
      facts: [logs, counters]
      causes: [collective.latency-bound]
      commands:
        - grep -oh ' count [0-9]*' {log} | sort | uniq -c | sort -rn | head
        - grep -oh ' count [0-9]*' LOG | sort | uniq -c | sort -rn | head
      next: "7.3"

    - id: "7.3"
      title: Is storage in the way?
      checks: Ranks that wait for I/O while their GPUs idle, and file traffic on the collectives' link.
      why: A rank that waits for its data is late for the collective. Checkpoints on the same link take its bandwidth.
      rule: storage
      facts: [usage, load, jobs, counters, gpus, links, rdma, sockets]
      causes: [storage.slow, net.shared-link]
      commands:
        - ps -o pid,stat,wchan:20,comm -p {pids} --ppid {pids}; findmnt -t nfs,nfs4,lustre
        - vmstat 1 5; findmnt -t nfs,nfs4,lustre
      next: "8.1"

    - {id: "8.1", like: "9.1", next: end}
