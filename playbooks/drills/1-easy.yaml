- name: full-cpu-empty-log
  title: Full CPU, empty log
  level: 1
  symptom: init-hang
  page: >-
    Four ranks on two nodes. The log says "Init START" and then nothing, while the processes eat all the CPU.
    No error anywhere. Did someone change the firewall? I'm on node-b.
  bundle: missing-rank.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs.
  causes: [launch.missing-ranks]
  decoys:
    - {cause: net.firewall, why: "No rule on this node blocks NCCL, and no connection is stuck."}
    - {cause: job.busy, why: "The CPU is full because NCCL spins while it waits. The log is silent, and there is no I/O.",
      fix: "Wait, since a restart now would lose the work done so far."}
    - {cause: gpu.fault, why: All four GPUs answer and report no fault.}
  hints:
    - Before you suspect the network, ask who is meant to be in this job.
    - Four ranks on two nodes is two on each. Count those on node-b.
  moral: NCCL starts only when every rank has joined, and it waits in silence, so count the ranks first.
  lessons: [promise]

- name: ping-works
  title: Ping works
  level: 1
  symptom: init-hang
  page: >-
    Two nodes, freshly reinstalled, and the job never gets to step 1. They ping each other fine,
    so it's not the network. Is this NCCL version broken?
  bundle: firewall.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs.
  causes: [net.firewall]
  decoys:
    - {cause: net.wrong-interface, why: "NCCL chose eth0 (10.0.0.1), which is the link between the nodes."}
    - {cause: net.interface-down, why: "eth0 is up, and packets arrive on it: the rule has counted them."}
    - {cause: launch.missing-ranks, why: "This node's one rank is running, and calls from outside do reach the node."}
  hints:
    - Ping is ICMP. NCCL's ranks call each other over TCP, on ports that the kernel picks.
    - The rank listens on eth0, and nobody gets through. What sees a packet before the listener does?
    - Read the node's nftables rules, and their packet counts.
  moral: Ping proves little, since NCCL needs new TCP connections to any port, in both directions.
  lessons: [promise]

- name: nothing-since-start-up
  title: Nothing since start-up
  level: 1
  symptom: run-hang
  page: >-
    My log hasn't moved since NCCL finished starting. These nodes have Docker bridges and a strict firewall,
    so I bet it's hung. Can you kill it and give me other nodes?
  bundle: healthy.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs.
  causes: []
  decoys:
    - {cause: net.firewall, why: "The firewall lets the other node in, and the ranks have long been connected."}
    - {cause: net.wrong-interface, why: "The bridges are there, but NCCL uses eth0, and start-up is over."}
    - {cause: collective.rank-absent, why: "With a rank absent the counts of collectives would stand still. They rise."}
  hints:
    - A quiet log says only that nobody prints. Look for a sign that does not depend on printing.
    - NCCL's RAS service counts each rank's collectives. Compare two of its reports.
  moral: Prove that a job is stuck before you kill it, since a quiet log is not a hang.
  lessons: [promise, ring]

- name: the-second-node-gives-up
  title: The second node gives up
  level: 1
  symptom: init-hang
  page: >-
    torchrun on the second node prints a wall of IPv6 warnings, then times out. We don't even use IPv6. Do I have to turn it
    off? I copied the script from our old cluster.
  bundle: bad-name.unstick
  origin: Recorded from PyTorch 2.13 on Gloo, on two nodes made of namespaces.
  causes: [rendezvous.name-resolution]
  decoys:
    - {cause: net.address-family, why: The warning says IPv6 only because PyTorch tries that first. Its reason is "Name or service not known".}
    - {cause: rendezvous.unreachable, why: "The timeout is an effect. The name gave no address, so there was nothing to call.",
      fix: "Open the master's port in its node's firewall, and restart the job."}
    - {cause: net.firewall, why: "A firewall stops connections, and this node never got as far as making one."}
  hints:
    - NCCL has not even started. Before it does, every node must find the master.
    - Read the first warning to its end, and see which host it asks for.
  moral: Read the first error to its end, since the timeout below it is only its effect.
  lessons: [promise]

- name: timeout-at-step-5
  title: Timeout at step 5
  level: 1
  symptom: run-hang
  page: >-
    Ran five steps, then rank 0 died with "Watchdog caught collective operation timeout". It's always rank 0.
    Is node-a bad? Logs and the flight recorder dump attached.
  bundle: rank-sleeps.unstick
  origin: Recorded from PyTorch 2.11 and NCCL 2.28.9 on a real H100, which two nodes made of namespaces shared.
  causes: [collective.rank-absent]
  decoys:
    - {cause: gpu.fault, why: "Neither log has an Xid or a CUDA error, and rank 0 only waits."}
    - {cause: job.rank-crashed, why: "Rank 1 is alive: its watchdog logs the dump signal, after rank 0 has timed out."}
    - {cause: collective.mismatch, why: "Rank 1 did not call a different collective #6. It called none.",
      fix: "Have every rank pass tensors of the same size and type to that collective."}
  hints:
    - A timeout means that a rank waited. For whom?
    - Compare the last collective that each rank launched.
  moral: The rank that times out is the one that turned up, so look for the one that did not.
  lessons: [promise, deadlocks]

- name: two-nodes-slower-than-one
  title: Two nodes, slower than one
  level: 1
  symptom: slow
  page: >-
    Went from one node to two and the steps got longer. No errors. I took the launch script from another team,
    and it works for them. Do we need GPUs with more memory?
  bundle: ib-disabled.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs and InfiniBand adapters.
  causes: [rdma.disabled]
  decoys:
    - {cause: job.gpu-oom, why: "A GPU that runs out of memory ends the job with an error. This job runs, and logs none."}
    - {cause: rdma.port-down, why: "The port of mlx5_0 is active. NCCL was told not to use it."}
    - {cause: gpu.throttled, why: "No GPU reports a slowdown, and one would slow a single node just as much."}
  hints:
    - The second node added one thing that the first never needed. What carries the data between them?
    - The log says "via NET/Socket" on a node that has InfiniBand. Read the job's NCCL variables.
  moral: When more nodes do not help, first check which transport NCCL really uses.
  lessons: [scaling, ring]

- name: it-worked-yesterday
  title: It worked yesterday
  level: 1
  symptom: gds-init
  page: >-
    cuFileDriverOpen fails as soon as the job starts. It worked yesterday, and all I did was tune the I/O size. Did you
    update the driver overnight?
  bundle: cufile-comma.unstick
  origin: Recorded on the real kernel, with stand-in GPUs. The log is that of the real libcufile 1.17.
  causes: [gds.config-invalid]
  decoys:
    - {cause: gds.not-installed, why: The job has libcufile 1.17.0 loaded.}
    - {cause: gpu.driver-mismatch, why: "The GPU driver answers, and lists the GPUs. cuFile stops earlier, while it reads its settings."}
    - {cause: gds.container, why: "The job sees /run/udev, and cuFile fails before it looks at any file."}
  hints:
    - "\"All I did was\" is usually the place to start."
    - The I/O size is set in cufile.json. Read that file as a JSON parser would.
  moral: One slip in cufile.json stops cuFile altogether, so check what changed last.
  lessons: [data-paths]

- name: terabytes-free
  title: Terabytes free
  level: 1
  symptom: gds-checkpoint
  page: >-
    Checkpoints to /scratch fail on write since tonight. It's not space, df shows 2 TB free. We moved to GPUDirect Storage
    last week, so I assume it's that.
  bundle: quota.unstick
  origin: The mount and the drive are recorded from Linux in a QEMU guest. The free space and the rest of the node are simulated.
  causes: [storage.full]
  decoys:
    - {cause: storage.permission, why: "The directory is open to everyone, and the mount is writable.",
      fix: "Give the job's user the right to write to that directory."}
    - {cause: gds.driver-not-loaded, why: "nvidia-fs 2.26.6 is loaded, and an ordinary write would fail here too."}
    - {cause: gds.ext4-journal-mode, why: "It is ext4, but the mount table says data=ordered, as cuFile wants."}
  hints:
    - Leave GDS aside. Would a plain write by this user succeed?
    - df shows what the file system has left. What has this user left?
  moral: Check that an ordinary write would succeed before you blame GDS, and remember that df knows nothing of quotas.
  lessons: [data-paths]

- name: fast-for-ten-minutes
  title: Fast for ten minutes
  level: 1
  symptom: slow
  page: >-
    Every run starts at full speed, and ten minutes in the steps take almost three times as long. The profile is all
    all-reduce. Is the fabric congested?
  bundle: hot-gpu.unstick
  origin: Simulated on a test node, since no lab has a GPU that overheats.
  causes: [gpu.throttled]
  decoys:
    - {cause: rdma.congestion, why: None of the eight ports shows waits or discards beyond the usual.,
      fix: "Have the network team move other traffic off the links that this job uses."}
    - {cause: net.link-errors, why: No error counter rises on any port.,
      fix: "Have the optics of the ports that count errors cleaned or replaced."}
    - {cause: rdma.link-degraded, why: All eight rails run at 400 Gb/s.}
  hints:
    - Time in an all-reduce includes waiting for the last rank to arrive.
    - What changes in a node during ten minutes of full load? Compare the eight GPUs.
    - Read each GPU's clock, temperature and reasons for slowing down.
  moral: One slow GPU looks like a slow network to every other rank.
  lessons: [stragglers, overlap]
