- name: a-network-error
  title: A network error
  level: 2
  symptom: run-hang
  page: >-
    Job died with "ncclRemoteError: A call failed possibly due to a network error" and "Connection closed by remote peer".
    Please get the network team to look at the switch.
  bundle: rank-raises.unstick
  origin: Recorded from PyTorch 2.11 and NCCL 2.28.9 on a real H100, which two nodes made of namespaces shared.
  causes: [job.rank-crashed]
  decoys:
    - {cause: net.interface-down, why: "A dead link closes nothing: it goes silent. This connection was closed by its other end."}
    - {cause: collective.rank-absent, why: "Rank 1 did miss collective #6, but it is not alive and late. It had raised an exception."}
    - {cause: gpu.fault, why: "Neither log has an Xid or a CUDA error. The exception is the program's own."}
  hints:
    - The error has two halves, and the page quotes one. The other is "or a remote process exiting prematurely".
    - Rank 0 says that its peer hung up. Read the end of the peer's log.
  moral: The loudest error comes from the victims, so find the first error on any rank.
  lessons: [promise, peer-to-peer]

- name: connection-refused
  title: Connection refused
  level: 2
  symptom: init-hang
  page: >-
    Start-up loops on "Connection refused, retrying". Same job ran fine last week, before the monitoring stack went onto
    these nodes. Must be a new firewall rule.
  bundle: docker-bridge.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs.
  causes: [net.wrong-interface]
  decoys:
    - {cause: net.firewall, why: "The refused address, 172.18.0.1, is this node's own. The call never leaves the node."}
    - {cause: rendezvous.unreachable, why: "Rank 1 already has rank 0's address, and is in NCCL's bootstrap. The rendezvous is over.",
      fix: "Open the master's port in its node's firewall, and restart the job."}
    - {cause: launch.missing-ranks, why: This node's one rank runs. It calls an address at which it could never reach another node.}
  hints:
    - Which address refuses the connection, and whose is it?
    - "Read the line that begins \"Bootstrap: Using\". Can another node reach that interface?"
  moral: NCCL takes the first interface that looks usable, so name the right one in NCCL_SOCKET_IFNAME.
  lessons: [promise]

- name: two-ranks-go-quiet
  title: Two ranks go quiet
  level: 2
  symptom: run-hang
  page: >-
    Job just froze mid-run, no errors. Ranks 2 and 3 have dropped off our dashboard, so I think they crashed. I'm on node-a,
    and its ranks look alive.
  bundle: link-down.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs.
  causes: [net.interface-down]
  decoys:
    - {cause: job.rank-crashed, why: A process that dies has its connections closed. Those to ranks 2 and 3 are still open.}
    - {cause: collective.rank-absent, why: Ranks 2 and 3 are not late but out of reach. Nothing on their node can answer this one.}
    - {cause: gpu.fault, why: "All four GPUs here report no fault, and no log has a CUDA error.",
      fix: "Reset this node's GPUs, and restart the job on the same nodes."}
  hints:
    - Two ranks vanished at once. What do they share?
    - Both are on the other node, so perhaps it is this node that is cut off.
    - Look at the state of eth0.
  moral: When a whole node's ranks go silent together, check the path to them before the ranks.
  lessons: [ring, promise]

- name: cannot-allocate-memory
  title: Cannot allocate memory
  level: 2
  symptom: init-hang
  page: >-
    NCCL init dies with "Cannot allocate memory" and "unhandled system error". I halved the batch size twice, same thing. It
    does work when an admin runs it as root.
  bundle: memlock.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs and InfiniBand adapters.
  causes: [rdma.memlock]
  decoys:
    - {cause: job.gpu-oom, why: "The call that failed is ibv_reg_mr, not a CUDA allocation, and no batch exists yet."}
    - {cause: job.host-oom, why: "Nothing was killed, and a host that is out of memory would fail root too."}
    - {cause: host.shm, why: /dev/shm has about 1 GB free.}
  hints:
    - Which call could not allocate memory?
    - ibv_reg_mr pins memory for the adapter. What may root do that this user may not?
    - Read the limits of the job's process, not those of your shell.
  moral: RDMA pins its buffers, so "Cannot allocate memory" from ibv_reg_mr points to a limit, not a shortage.
  lessons: [data-paths]

- name: half-the-bandwidth
  title: Half the bandwidth
  level: 2
  symptom: slow
  page: >-
    Any job that lands on hgx-01 gets about half the bus bandwidth. All its ports are Active, I checked. Which NCCL
    variables should I tune?
  bundle: half-rail.unstick
  origin: Simulated on a test node, since no lab has InfiniBand links.
  causes: [rdma.link-degraded]
  decoys:
    - {cause: collective.forced-algorithm, why: "No setting overrides NCCL's tuning, and a setting would follow the job to other nodes.",
      fix: "Unset NCCL_ALGO and NCCL_PROTO, so that NCCL chooses for each size by itself."}
    - {cause: net.socket-fallback, why: "The job has all eight adapters open, and all eight carry data."}
    - {cause: rdma.gpudirect-off, why: "nvidia_peermem is loaded, and no setting is against it."}
  hints:
    - The fault follows the node, not the job. Compare like with like inside it.
    - Active says that a link is up, not how fast. Compare the rates and widths of the ports that the job uses.
  moral: A collective splits its data evenly over the rails, so the slowest one sets the pace of all.
  lessons: [benchmarks, hierarchy, ring]

- name: error-5001
  title: Error 5001
  level: 2
  symptom: gds-init
  page: >-
    On the new node cuFileDriverOpen returns 5001. nvidia-smi is fine, so the driver is there. Same cufile.json as on the
    old nodes. Are these GPUs not supported?
  bundle: cufile-no-fallback.unstick
  origin: Recorded on the real kernel, with stand-in GPUs. The log is that of the real libcufile 1.17.
  causes: [gds.driver-not-loaded]
  decoys:
    - {cause: gds.gpu-unsupported, why: "They are A100s, which GDS supports."}
    - {cause: gds.config-invalid, why: "The file is valid. It forbids the fallback, which is why the fault is an error and not a slowdown.",
      fix: "Correct the syntax of cufile.json, and start the job again."}
    - {cause: gds.not-installed, why: "libcufile 1.17.0 is loaded, and it is what returned the error."}
  hints:
    - nvidia-smi speaks for the GPU driver. Direct storage I/O needs another.
    - Look for /proc/driver/nvidia-fs.
  moral: GDS needs a kernel path of its own, nvidia-fs or P2PDMA, which a working nvidia-smi does not prove.
  lessons: [data-paths]

- name: seven-at-100
  title: Seven at 100%
  level: 2
  symptom: run-hang
  page: >-
    Loss stopped updating four minutes ago, three hours into the run. The dashboard has seven GPUs at 100%, so it's probably
    just a slow step? Nobody touched anything.
  bundle: off-the-bus.unstick
  origin: Simulated on a test node, since no lab has a GPU that fails.
  causes: [gpu.fault]
  decoys:
    - {cause: job.busy, why: "A GPU that waits in a collective shows 100% too. These draw 145 W of 700, and the rails send nothing.",
      fix: "Wait, since a restart now would lose the work done so far."}
    - {cause: rdma.link-flap, why: None of the eight ports has dropped since the job started.}
    - {cause: collective.mismatch, why: "Nothing shows differing calls, and the kernel logged a fault just when the job stopped."}
  hints:
    - The node has eight GPUs, and the page speaks of seven.
    - The GPU driver reports its faults in the kernel log. What happened four minutes ago?
  moral: A GPU at 100% may only be waiting, so look for an Xid at the time that the job stopped.
  lessons: [promise, ring]

- name: only-on-this-volume
  title: Only on this volume
  level: 2
  symptom: gds-checkpoint
  page: >-
    cuFile starts fine, but GDS checkpoints to the new /scratch volume don't work. cp to it works. It's local NVMe with
    plain ext4, all defaults. Bad drive?
  bundle: journal-mode.unstick
  origin: The mount and the drive are recorded from Linux in a QEMU guest. The free space and the rest of the node are simulated.
  causes: [gds.ext4-journal-mode]
  decoys:
    - {cause: gds.device-unsupported, why: "The volume is a partition of a local NVMe drive, with no RAID or LVM between."}
    - {cause: gds.fs-unsupported, why: "ext4 has a direct path, when it is mounted as cuFile wants."}
    - {cause: storage.permission, why: "The job's user may write there, as cp showed.",
      fix: "Give the job's user the right to write to that directory."}
  hints:
    - Ordinary writes work, so ask what cuFile demands beyond them.
    - cuFile reads the mount table. Read the options that it shows for /scratch.
    - On ext4 it looks for one option by name, even though that is the default.
  moral: cuFile takes ext4 only when the mount table itself says data=ordered.
  lessons: [data-paths]

- name: all-reduce-takes-forever
  title: All-reduce takes forever
  level: 2
  symptom: slow
  page: >-
    Step time tripled when we switched to the new dataset. Rank 0's profile says 70% in all-reduce, so the network is slow.
    Can someone check InfiniBand?
  bundle: slow-loader.unstick
  origin: Simulated on a test node, since no lab has eight GPUs under load.
  causes: [storage.slow]
  decoys:
    - {cause: rdma.congestion, why: "All eight ports run at 400 Gb/s, with no sign of congestion.",
      fix: "Have the network team move other traffic off the links that this job uses."}
    - {cause: gpu.throttled, why: "No GPU is slowed. The odd one is idle at 1980 MHz, its full clock."}
    - {cause: host.cpu-affinity, why: "Each rank may use all 224 CPUs. The late one's processes are blocked, not queueing."}
  hints:
    - A profile of one rank cannot tell sending from waiting. Compare the GPUs.
    - One GPU is idle while seven spin. What are that rank's processes doing?
  moral: The rank that spends least time in the all-reduce is the one that the others wait for.
  lessons: [stragglers, overlap, data-paths]

- name: three-time-out
  title: Three time out
  level: 2
  symptom: run-hang
  page: >-
    Ranks 0, 1 and 2 all timed out, in two different process groups. The flight recorder has ranks 0 and 1 waiting on rank
    2, so I'm blaming rank 2. Dumps and py-spy stacks attached.
  bundle: groups-stall.unstick
  origin: Recorded from PyTorch 2.13 on Gloo, on two nodes made of namespaces.
  causes: [collective.rank-absent]
  decoys:
    - {cause: collective.mismatch, why: "The ranks wait in different groups, but in a chain and not a circle. Rank 3 waits in no collective.",
      fix: "Have every rank call its process groups in the same order, with the same sizes and types."}
    - {cause: job.rank-crashed, why: "The only exceptions are timeouts of ranks that waited. Rank 3 is alive, and gave a stack."}
    - {cause: net.interface-down, why: "Rank 2 waits for a rank on its own node, which never made the call."}
  hints:
    - Rank 2 timed out too, so it was waiting as well. For whom?
    - Follow the waits to a rank that waits for nobody, and read its stack.
  moral: Follow the chain of waits to its end, where one rank is in no collective at all.
  lessons: [deadlocks, stragglers]
