# Bundles keep the ids of prompts and answers, so they never change.
- id: ranks-running
  steps: [init-hang 1.1, init-hang 3.1, init-hang 5.7]
  unshared: true
  command: pgrep -af SCRIPT
  look: On each node, while the job hangs. SCRIPT is the training script's name. Each rank has a line that starts with its PID. Do not count the launcher.
  text: How many ranks does each node have?
  answers:
    - {id: all, label: As many as it should have, rules_out: [launch.missing-ranks, launch.too-many-ranks]}
    - {id: fewer, label: "Some node has too few, or none", finds: launch.missing-ranks, suspects: [job.rank-crashed]}
    - {id: more, label: Some node has more ranks than GPUs, finds: launch.too-many-ranks}
    - {id: launchers, label: "No node has a rank, only the launcher", suspects: [rendezvous.unreachable, rendezvous.name-resolution, launch.missing-ranks]}

- id: rank-activity
  steps: [init-hang 1.2]
  command: ps -o stat PID; grep char /proc/PID/io
  look: Run it twice, ten seconds apart, as the job's user. PID is a rank's, from "pgrep -a python". Compare the letter under STAT and the two numbers.
  text: Does the rank read or write?
  answers:
    - {id: still, label: "R or S, and the numbers hardly move", rules_out: [storage.hung], doubts: [job.busy, collective.rank-absent]}
    - {id: moving, label: A number grows by many millions, finds: job.busy, rules_out: [storage.hung]}
    - {id: blocked, label: "D both times, and the numbers stand still", finds: storage.hung, suspects: [gpu.fault], rules_out: [job.busy]}
    - {id: stopped, label: "T or t: the rank is stopped", finds: collective.rank-absent, rules_out: [job.busy]}

- id: extension-lock
  steps: [init-hang 1.2]
  command: find ~/.cache/torch_extensions -name lock; pgrep ninja
  look: As the job's user, on each node that shares the home directory. A path is a build's lock, and a number is a build that runs.
  text: Is an extension being built?
  answers:
    - {id: none, label: "No number, and no lock of an extension that this job uses", rules_out: [job.stale-lock]}
    - {id: stale, label: "A lock of one that this job uses, and no node prints a number", finds: job.stale-lock}
    - {id: building, label: A lock and a number, finds: job.busy, rules_out: [job.stale-lock]}

- id: master-name
  steps: [init-hang 2.1]
  command: getent ahosts MASTER
  look: On the master's node and on one other. MASTER is the job's MASTER_ADDR, or the host in --rdzv-endpoint. Read the first column.
  text: What does the master's name give?
  answers:
    - {id: address, label: The master's own address (or the job has one node), rules_out: [rendezvous.name-resolution]}
    - {id: nothing, label: Nothing, finds: rendezvous.name-resolution}
    - {id: loopback, label: "127.x.x.x or ::1, and the job has several nodes", finds: rendezvous.name-resolution}
    - {id: another, label: An address that is not the master's, finds: rendezvous.name-resolution}

- id: master-port
  steps: [init-hang 2.2]
  command: ss -tanp | grep :PORT
  look: On the master's node, while the job hangs. PORT is MASTER_PORT, often 29500. Find the LISTEN line, with its program, and the ESTAB lines.
  text: Who is at the master's port?
  answers:
    - {id: met, label: "The job listens, with ESTAB lines from every node", rules_out: [rendezvous.unreachable, rendezvous.port-in-use, rendezvous.name-resolution]}
    - {id: some-absent, label: "The job listens, but some node has no ESTAB line", suspects: [rendezvous.unreachable, launch.missing-ranks], rules_out: [rendezvous.port-in-use]}
    - {id: stranger, label: "Another program listens, or an earlier run", finds: rendezvous.port-in-use}
    - {id: no-listener, label: "There is no LISTEN line, and the other nodes wait", finds: rendezvous.unreachable, rules_out: [rendezvous.port-in-use]}
    - {id: unused, label: "The job has no master port, as under plain MPI", rules_out: [rendezvous.unreachable, rendezvous.port-in-use]}

- id: first-error
  steps: [init-hang 3.1]
  command: grep -m5 -E 'Error|Signal' LOG
  look: LOG is the job's output, from all nodes if they have it. The first line counts, and later ones are usually its victims.
  text: What is the first error?
  answers:
    - {id: none, label: "None, or only timeouts, lost connections and NCCL errors", rules_out: [gpu.arch-unsupported, job.gpu-oom], doubts: [job.rank-crashed]}
    - {id: exception, label: "An exception of the script's own, or a signal such as SIGSEGV", finds: job.rank-crashed}
    - {id: memory, label: CUDA out of memory, finds: job.gpu-oom}
    - {id: ordinal, label: invalid device ordinal, finds: launch.too-many-ranks}
    - {id: address, label: Address already in use, finds: rendezvous.port-in-use}
    - {id: driver, label: "The driver is too old, or its version is insufficient", finds: gpu.driver-mismatch}
    - {id: kernel-image, label: no kernel image is available, finds: gpu.arch-unsupported}
    - {id: not-initialized, label: system not yet initialized, finds: gpu.fabric-manager}

- id: ranks-disagree
  steps: [init-hang 3.2]
  command: grep -m3 -iE 'mismatch|checked in|duplicate|same GPU' LOG
  look: LOG is the output of rank 0's node, which alone reports most of these. NCCL needs NCCL_DEBUG=WARN or INFO to say them.
  text: Does NCCL say that the ranks disagree?
  answers:
    - {id: none, label: No line is NCCL's, doubts: [launch.duplicate-rank, launch.duplicate-gpu, launch.version-mismatch, launch.config-mismatch]}
    - {id: checked-in, label: A rank has already checked in, finds: launch.duplicate-rank}
    - {id: same-gpu, label: "Duplicate GPU detected, or ranks are using the same GPU", finds: launch.duplicate-gpu}
    - {id: version, label: "Mismatched NCCL version, or a mismatch with equal nranks", finds: launch.version-mismatch}
    - {id: count, label: "A mismatch in rank count, or with two different nranks", finds: launch.config-mismatch}

- id: nccl-variables
  steps: [init-hang 3.3]
  command: grep -z ^NCCL_ /proc/PID/environ | xargs -0n1
  look: On two nodes, as the job's user. PID is a rank's, from "pgrep -a python". Have each line read out.
  text: What is set for NCCL?
  answers:
    - {id: sound, label: "Nothing, or the same sound settings on both", rules_out: [launch.invalid-setting], doubts: [launch.config-mismatch]}
    - {id: pattern, label: NCCL_SOCKET_IFNAME has a star or a quote in it, finds: net.no-interface}
    - {id: algorithm, label: NCCL_ALGO or NCCL_PROTO has a misspelt value, finds: launch.invalid-setting}
    - {id: word, label: "A name is misspelt, or a switch is \"true\" in place of 1", suspects: [launch.invalid-setting]}
    - {id: differ, label: "The nodes differ in NCCL_ALGO, NCCL_PROTO, NCCL_NET or a DISABLE", finds: launch.config-mismatch}

- id: start-up-phase
  steps: [init-hang 3.4]
  command: grep -E 'Using net|Trees|retrying' LOG | tail -n 2
  look: LOG is the job's output, and the last line counts. If the job ran without NCCL_DEBUG=INFO, choose "Don't know".
  text: How far did NCCL get?
  answers:
    - id: trees
      label: Trees
      rules_out: [launch.missing-ranks, launch.duplicate-rank, launch.duplicate-gpu, net.no-interface, rendezvous.unreachable, rendezvous.port-in-use, rendezvous.name-resolution]
    - {id: network, label: Using network, suspects: [launch.missing-ranks, net.firewall, net.wrong-interface, net.mtu-mismatch], rules_out: [net.no-interface]}
    - {id: refused, label: "Connection refused, retrying", suspects: [net.wrong-interface, net.firewall, job.rank-crashed]}
    - {id: no-route, label: "No route to host or timed out, retrying", suspects: [net.no-route, net.firewall, net.wrong-interface]}
    - {id: nothing, label: "Nothing, although NCCL_DEBUG is INFO", suspects: [rendezvous.unreachable, launch.missing-ranks, net.no-interface, job.busy]}

- id: bootstrap-interface
  steps: [init-hang 4.1]
  command: grep -m2 Bootstrap LOG
  look: The name and address after "Using", on two nodes. LOG is the job's output. If it prints nothing, choose "Don't know".
  text: Which interface did NCCL take?
  answers:
    - {id: training, label: The training network's (or the job has one node), rules_out: [net.no-interface], doubts: [net.wrong-interface]}
    - {id: bridge, label: "lo, docker0 or another bridge, and the job has several nodes", finds: net.wrong-interface, rules_out: [net.no-interface]}
    - {id: apart, label: One that the other nodes cannot reach, finds: net.wrong-interface, rules_out: [net.no-interface]}
    - {id: none, label: "It says: no socket interface found", finds: net.no-interface}

- id: rank-listeners
  steps: [init-hang 4.2]
  command: ss -ltnp | grep pid=PID,
  look: As the job's user. PID is a rank's, from "pgrep -a python". Read the addresses in the fourth column, except 0.0.0.0, * and port 28028.
  text: Where does the rank listen?
  answers:
    - {id: training, label: On the training network (or the job has one node), rules_out: [net.wrong-interface, net.no-interface]}
    - {id: local, label: "Only on 127.0.0.1 or a bridge's address, such as 172.17.0.1", finds: net.wrong-interface}
    - {id: several, label: On the training network and on another that leads off the node, suspects: [net.wrong-interface], rules_out: [net.no-interface]}
    - {id: nowhere, label: Nowhere, suspects: [rendezvous.unreachable, net.no-interface]}

- id: interface-speeds
  steps: [init-hang 4.3]
  command: grep -s . /sys/class/net/*/speed
  look: Each interface's speed in Mb/s. Compare the one that NCCL took with the rest, leaving out bridges and veths.
  text: Did NCCL take the fastest interface?
  answers:
    - {id: fastest, label: "Yes, or data goes over RDMA, or the job has one node", rules_out: [net.slow-interface]}
    - {id: slower, label: "No, another is much faster, and data goes over TCP", finds: net.slow-interface}

- id: link-state
  steps: [init-hang 5.1]
  command: ip -br link
  look: On each node, the line of the interface that the job uses. Unused ports and docker0 are often DOWN, and do not count.
  text: Is the job's interface up?
  answers:
    - {id: up, label: It says UP and LOWER_UP, rules_out: [net.interface-down]}
    - {id: down, label: It says DOWN or NO-CARRIER, finds: net.interface-down}

- id: resending
  steps: [init-hang 5.2, init-hang 5.6]
  command: ss -tno | grep on,
  look: On two nodes, while the job hangs. Only lines to the job's other nodes count. The third column is bytes unsent, and the last number is how often they were resent.
  text: Which connections wait for an answer?
  answers:
    - {id: none, label: "None, or only ESTAB lines that end in 0, 1 or 2", rules_out: [net.mtu-mismatch], doubts: [net.firewall, net.no-route]}
    - {id: calling, label: SYN-SENT lines, suspects: [net.firewall, net.no-route, net.wrong-interface]}
    - {id: master, label: SYN-SENT lines to the master's port only, finds: rendezvous.unreachable, suspects: [net.firewall]}
    - {id: large, label: "ESTAB, resent 3 times or more, all with over 1400 bytes unsent", finds: net.mtu-mismatch}
    - {id: small, label: "ESTAB, resent 3 times or more, some with fewer bytes unsent", suspects: [net.interface-down, net.no-route, net.firewall]}

- id: peer-neighbour
  steps: [init-hang 5.3]
  command: ss -tn state syn-sent; ip neigh show PEER
  look: On two nodes, while the job hangs. PEER is the other's address on the training network. A line that ends in PEER and a port is an unanswered call. One that starts with PEER gives its state.
  text: Does the peer answer calls, and ARP?
  answers:
    - {id: answers, label: No call to PEER is listed, doubts: [net.no-route, net.firewall]}
    - {id: filtered, label: "A call to PEER is listed, and PEER is REACHABLE, STALE or DELAY", finds: net.firewall, rules_out: [net.no-route]}
    - {id: silent, label: PEER is INCOMPLETE or FAILED, finds: net.no-route}
    - {id: routed, label: "A call to PEER is listed, and no line starts with PEER", suspects: [net.firewall, net.no-route, net.wrong-interface]}

- id: addresses
  steps: [init-hang 5.4]
  command: ip -br addr
  look: On two nodes, the addresses of the interface that the job uses. Leave out those that start with fe80.
  text: Do the nodes' addresses fit together?
  answers:
    - {id: alike, label: "Both have IPv4, or both have only IPv6", rules_out: [net.address-family]}
    - {id: families, label: "One has IPv4, and the other only IPv6", finds: net.address-family}
    - {id: shared, label: An interface listed above the job's is in the same subnet, suspects: [net.no-route], rules_out: [net.address-family]}

- id: input-rules
  steps: [init-hang 5.5]
  command: sudo nft list ruleset | grep -A8 'hook input'
  look: On each node. Without nft, use "sudo iptables -S INPUT". NCCL listens on random ports above 32767, so an open master port is not enough.
  text: May the other nodes call any high TCP port?
  answers:
    - {id: open, label: "Yes: nothing is dropped, or their network is accepted first", doubts: [net.firewall]}
    - {id: closed, label: "No: a drop, reject or \"policy drop\" applies to them", finds: net.firewall}

- id: verbs-devices
  steps: [init-hang 6.1]
  command: ibv_devices
  look: Inside the job's container, if it has one. Each RDMA device has a line below the heading.
  text: Does the job see RDMA devices?
  answers:
    - {id: listed, label: It lists devices, rules_out: [rdma.no-device, rdma.no-library]}
    - id: no-rdma
      label: The cluster has no RDMA, or the job has one node
      rules_out: [rdma.no-device, rdma.no-library, rdma.disabled, rdma.port-down, rdma.no-subnet-manager, rdma.wrong-device,
        rdma.wrong-gid, rdma.cross-rail, rdma.retry-exceeded, rdma.memlock, rdma.gpudirect-broken]
    - {id: empty, label: "It lists none or fails, although the cluster has RDMA", finds: rdma.no-device}
    - {id: no-command, label: "There is no such command, although the cluster has RDMA", suspects: [rdma.no-library]}

- id: network-taken
  steps: [init-hang 6.1]
  command: grep -m5 -E 'ibverbs|IB_DIS|Using net|any NET' LOG
  look: In the output of two nodes, with NCCL_DEBUG=INFO. "Using network" names the one that NCCL took. A complaint about libibverbs.so without the 1 is harmless.
  text: Which network did NCCL take?
  answers:
    - {id: intended, label: "The intended one, on both nodes", rules_out: [rdma.no-library, rdma.disabled, net.plugin]}
    - {id: no-library, label: "Not the intended one: it cannot open libibverbs.so.1", finds: rdma.no-library}
    - {id: disabled, label: "Not the intended one: NCCL_IB_DISABLE is set to 1", finds: rdma.disabled}
    - {id: no-plugin, label: "None: Failed to initialize any NET plugin", finds: net.plugin}
    - {id: other, label: "Not the intended one, and no reason is given", suspects: [rdma.no-device, net.plugin, rdma.port-down, rdma.wrong-device]}

- id: rdma-link-states
  steps: [init-hang 6.2]
  command: rdma link
  look: The state of each port that the job should use, on each node. Ports without a cable are DOWN, and do not count.
  text: Are the job's RDMA ports active?
  answers:
    - {id: active, label: "All are ACTIVE, or the job uses none", rules_out: [rdma.port-down, rdma.no-subnet-manager], doubts: [rdma.wrong-device]}
    - {id: down, label: One of them is DOWN, finds: rdma.port-down}
    - {id: init, label: One of them is INIT, finds: rdma.no-subnet-manager}
    - {id: unlisted, label: "NCCL_IB_HCA names a device that is not listed, or is for storage", finds: rdma.wrong-device}

- id: rdma-first-error
  steps: [init-hang 6.3, init-hang 6.4]
  command: grep -m2 -E 'Call to ibv|Got completion' LOG
  look: LOG is the job's output, with NCCL_DEBUG=WARN or INFO. Pass over lines with status 5, which only follow another error.
  text: What is the first RDMA error?
  answers:
    - {id: none, label: There is none, rules_out: [rdma.retry-exceeded, rdma.gpudirect-broken], doubts: [rdma.wrong-gid, rdma.cross-rail, rdma.memlock]}
    - {id: modify, label: ibv_modify_qp failed, finds: rdma.wrong-gid, suspects: [rdma.cross-rail]}
    - {id: link-local, label: "Status or error 12, and localGid starts with fe80", finds: rdma.wrong-gid}
    - {id: rails, label: "Status or error 12, and the two GIDs are on different rails", finds: rdma.cross-rail}
    - {id: retries, label: Any other status or error 12, finds: rdma.retry-exceeded}
    - {id: no-memory, label: "ibv_reg_mr or ibv_create failed: Cannot allocate memory", finds: rdma.memlock}
    - {id: bad-address, label: "ibv_reg_mr failed: Bad address or Invalid argument", finds: rdma.gpudirect-broken}

- id: locked-memory
  steps: [init-hang 6.4]
  command: grep locked /proc/PID/limits
  look: The first value, in bytes. PID is a rank's, from "pgrep -a python". A shell's own limit may differ from the job's.
  text: How much memory may the rank lock?
  answers:
    - {id: enough, label: "Unlimited or billions, or the job uses no RDMA", rules_out: [rdma.memlock]}
    - {id: tiny, label: "8388608 or less, and the job uses RDMA", finds: rdma.memlock}
    - {id: some, label: "Something in between, and the job uses RDMA", suspects: [rdma.memlock]}

- id: shm-room
  steps: [init-hang 7.1]
  command: df -h /dev/shm
  look: Inside the job's container, if it has one. Read Size and Avail.
  text: Is there room in /dev/shm?
  answers:
    - {id: room, label: Hundreds of megabytes or more are free, rules_out: [host.shm]}
    - {id: full, label: Less than 10M is free, finds: host.shm}
    - {id: small, label: "More is free, but the size is only about 64M", suspects: [host.shm]}

- id: open-descriptors
  steps: [init-hang 7.2]
  command: grep files /proc/PID/limits; ls /proc/PID/fd | wc -l
  look: As the job's user. PID is a rank's, from "pgrep -a python". The first line has two limits, and the second line is the number in use.
  text: Is the rank near its limit of open files?
  answers:
    - {id: far, label: The number is well below the second limit, rules_out: [host.fd-limit]}
    - {id: near, label: It is within a few of the second limit, finds: host.fd-limit}

- id: gpu-list
  steps: [init-hang 8.1]
  command: nvidia-smi -L
  look: On each node, inside the job's container if it has one. Each GPU has a line.
  text: Does the driver list every GPU?
  answers:
    - {id: all, label: All are listed, rules_out: [gpu.mig], doubts: [gpu.driver-mismatch, gpu.fault]}
    - {id: mismatch, label: "Driver/library version mismatch, or it cannot reach the driver", finds: gpu.driver-mismatch}
    - {id: lost, label: "One is missing or gives an error, or the command hangs", finds: gpu.fault}
    - {id: mig, label: The job's GPUs have MIG lines below them, finds: gpu.mig}

- id: xid-events
  steps: [init-hang 8.2]
  command: sudo dmesg -T | grep Xid
  look: On each node. The code is the number after the PCI address. Only lines from about the time of the job count.
  text: Has the driver logged an Xid?
  answers:
    - {id: none, label: "None, or only old ones", rules_out: [gpu.fault]}
    - {id: hardware, label: "48, 62, 64, 79, 95, 119, 120 or 140", finds: gpu.fault}
    - {id: nvlink, label: "74, or 144 to 150", finds: gpu.nvlink-down}
    - {id: program, label: "13, 31 or 43, which a program's own bug causes", suspects: [job.rank-crashed]}
    - {id: other, label: Another code, suspects: [gpu.fault]}

- id: fabric-state
  steps: [init-hang 8.3]
  command: nvidia-smi -q | grep -m2 -A2 Fabric
  look: The State and Status below "Fabric". A100s and PCIe cards say N/A, which is normal.
  text: What state is the GPU fabric in?
  answers:
    - {id: completed, label: "Completed, with the status Success", rules_out: [gpu.fabric-manager]}
    - {id: absent, label: "N/A, or nothing", rules_out: [gpu.imex], doubts: [gpu.fabric-manager]}
    - {id: waiting, label: "In Progress, Not Started, or an error status", finds: gpu.fabric-manager}

- id: nvlink-matrix
  steps: [init-hang 8.3]
  command: nvidia-smi topo -m
  look: The cells between one GPU and another. NV18 means 18 NVLinks. Cards without NVLink show PIX, PHB, NODE or SYS.
  text: Are the GPUs linked alike?
  answers:
    - {id: alike, label: "Every GPU has as many NVLinks as the rest, or none is built in", rules_out: [gpu.nvlink-down], doubts: [gpu.p2p-off]}
    - {id: fewer, label: One GPU has fewer NVLinks than the rest, finds: gpu.nvlink-down}
    - {id: none, label: "No cell says NV, although this machine has NVLink", finds: gpu.p2p-off, suspects: [gpu.fabric-manager]}

# Many healthy machines have ACS or the IOMMU on, so these two only raise a suspicion. The cause's own test settles it.
- id: acs-redirects
  steps: [init-hang 8.4]
  command: sudo lspci -vvv | grep -c 'ACSCtl.*ReqRedir+'
  look: The number of PCIe ports that redirect peer traffic. Virtual machines and Grace need that.
  text: Does ACS redirect peer traffic?
  answers:
    - {id: none, label: "0, or this is a virtual machine or Grace", rules_out: [pcie.acs]}
    - {id: some, label: "More than 0, on bare-metal x86", suspects: [pcie.acs, pcie.p2p-broken]}

- id: iommu-types
  steps: [init-hang 8.4]
  command: cat /sys/kernel/iommu_groups/*/type | sort -u
  look: One word for each mode in use. "No such file" means that the IOMMU is off.
  text: Does the IOMMU translate?
  answers:
    - {id: passthrough, label: "identity or no such file, or this is a virtual machine or Grace", rules_out: [pcie.iommu]}
    - {id: translating, label: "DMA or DMA-FQ, on bare-metal x86", suspects: [pcie.iommu, pcie.p2p-broken]}

- id: first-warning
  steps: [init-hang 7.1, init-hang 7.2, init-hang 9.1]
  unshared: true
  command: grep -m3 'NCCL WARN' LOG
  look: LOG is the job's output, with NCCL_DEBUG=WARN or INFO. If they can send the lines, paste them here, since unstick knows many more.
  text: What does NCCL's first warning say?
  answers:
    - {id: other, label: "There is none, or it says something else", doubts: [host.shm, host.cumem, host.fd-limit, host.sysfs-hidden, gpu.imex]}
    - {id: shm, label: It cannot create or extend a segment in /dev/shm, finds: host.shm}
    - {id: cumem, label: "A Cuda failure in shm.cc, or one that names cuMem", finds: host.cumem}
    - {id: files, label: Too many open files, finds: host.fd-limit}
    - {id: sysfs, label: Could not find real path of /sys/class/pci_bus, finds: host.sysfs-hidden}
    - {id: mnnvl, label: MNNVL is available but not working, finds: gpu.imex}
    - {id: nvls, label: Failed to bind NVLink SHARP, finds: gpu.fabric-manager}
    - {id: token, label: "Unrecognized token, or no algorithm/protocol available", finds: launch.invalid-setting}
