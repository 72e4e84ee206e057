- name: everyone-has-joined
  title: Everyone has joined
  level: 3
  symptom: init-hang
  page: >-
    Ping works, ssh works, no firewall, all four ranks get through bootstrap. Then it hangs, every time. Each node alone is
    fine. I've run out of ideas.
  bundle: mtu.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs.
  causes: [net.mtu-mismatch]
  decoys:
    - {cause: net.firewall, why: "The connections are established, and small packets to the same node are still acknowledged."}
    - {cause: launch.missing-ranks, why: "Bootstrap has ended, which it does only when every rank has joined."}
    - {cause: net.wrong-interface, why: "NCCL uses eth0, and the other node is connected on it."}
  hints:
    - The connections are open. Does data move on all of them?
    - Some connections resend the same bytes, while others are fine. What sets them apart?
    - Compare the size of what is lost with 1500, and with what eth0 believes it may send.
  moral: When small packets pass and large ones vanish, something on the path has a smaller MTU.
  lessons: [ring]

- name: message-truncated
  title: Message truncated
  level: 3
  symptom: run-hang
  page: >-
    Rank 1 says "message truncated : receiving 1048576 bytes instead of 524288", then rank 0 times out.
    Something is cutting packets, so it has to be the MTU. Can you set jumbo frames?
  bundle: rank-broadcasts.unstick
  origin: Recorded from PyTorch 2.11 and NCCL 2.28.9 on a real H100, which two nodes made of namespaces shared.
  causes: [collective.mismatch]
  decoys:
    - {cause: net.mtu-mismatch, why: "TCP never delivers a cut message, and more came than was expected. All-reduces of this size had already passed.",
      fix: "Have the network team set the same MTU on every port between the nodes."}
    - {cause: collective.rank-absent, why: "Both ranks entered collective #6, as both flight recorders show.",
      fix: "Raise the timeout, so that a rank that is saving or evaluating has time to arrive."}
    - {cause: launch.version-mismatch, why: Both logs name NCCL 2.28.9.,
      fix: "Give every node the same image, so that all load the same NCCL."}
  hints:
    - The sizes in that line are NCCL's messages, not packets. Why might two ranks expect different sizes?
    - Each rank left a flight recorder dump. Set their last entries side by side.
  moral: NCCL pairs calls by their order alone, so ranks that call different collectives fail in ways that look like the network.
  lessons: [deadlocks, promise]

- name: nothing-is-broken
  title: Nothing is broken
  level: 3
  symptom: slow
  page: >-
    We started sharding the model, one all-gather for each parameter, and four nodes are now no faster than one. The links
    are nearly idle. Something must be capping them.
  bundle: small-messages.unstick
  origin: Simulated on a test node, since no lab has eight rails under load.
  causes: [collective.latency-bound]
  decoys:
    - {cause: rdma.link-degraded, why: All eight ports run at 400 Gb/s.}
    - {cause: rdma.congestion, why: No port is held back. The links are idle because little is offered to them.,
      fix: "Have the network team move other traffic off the links that this job uses."}
    - {cause: rdma.gpudirect-off, why: "nvidia_peermem is loaded, and no setting is against it."}
  hints:
    - Every part may be healthy, and the job still slow. Look at what it sends.
    - The rails count packets as well as bytes. Divide one by the other.
  moral: Each collective pays a fixed delay, so many small ones are slow on any network.
  lessons: [trees, scatter-gather, benchmarks]

- name: all-installed
  title: All installed
  level: 3
  symptom: gds-checkpoint
  page: >-
    Since the kernel update our checkpoints take four times as long. No errors. nvidia-fs is loaded, it's XFS on local NVMe,
    everything the guide asks for. Are the drives wearing out?
  bundle: stock-nvme.unstick
  origin: Simulated on a test node, since no lab has nvidia-fs.
  causes: [gds.transport-missing]
  decoys:
    - {cause: storage.slow, why: "The drive is live, at 41 \u00b0C, and the slowdown came with a kernel."}
    - {cause: gds.driver-not-loaded, why: nvidia-fs 2.26.6 is loaded.}
    - {cause: gds.version-mismatch, why: "nvidia-fs 2.26.6 suits this libcufile, 1.17.0."}
  hints:
    - cuFile falls back to host memory without a word. Which part of the direct path comes with the kernel?
    - nvidia-fs needs the help of the driver below the file system. See which drivers it lists.
  moral: nvidia-fs goes direct only through a storage driver that has its hooks, and a kernel update can bring back one that has none.
  lessons: [data-paths]

- name: wrong-socket-type
  title: Wrong socket type
  level: 3
  symptom: init-hang
  page: >-
    Init hangs, and node-b logs "wrong socket type" and "peer connected to wrong NCCL socket". A forum says that means mixed
    NCCL versions. Should I rebuild the image?
  bundle: port-down.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs and InfiniBand adapters.
  causes: [rdma.port-down]
  decoys:
    - {cause: launch.config-mismatch, why: "The ranks do differ, in their transport, but no setting makes them. This node's hardware does.",
      fix: "Give every rank the same NCCL variables, and restart the job."}
    - {cause: rdma.disabled, why: NCCL_IB_DISABLE is not set. NCCL looked for an active port.,
      fix: "Leave NCCL_IB_DISABLE unset on every node, and restart the job."}
    - {cause: launch.version-mismatch, why: "Bootstrap ended, and no line speaks of versions. The two types are those of NCCL's TCP and RDMA sockets.",
      fix: "Give every node the same image, so that all load the same NCCL."}
  hints:
    - The ranks disagree about something. Which transport does this one use?
    - The log says NET/Socket, though the node has an InfiniBand adapter. Why would NCCL pass it over?
    - Read the state of the port of mlx5_0.
  moral: A node with no active port falls back to TCP by itself, and then cannot connect to those that did not.
  lessons: [peer-to-peer, data-paths]

- name: nobody-is-late
  title: Nobody is late
  level: 3
  symptom: run-hang
  page: >-
    All four ranks time out in all_reduce at the same step, every run. They're all in the call, so nobody's missing, so it's
    the network. Right? Dumps and py-spy stacks attached.
  bundle: groups-deadlock.unstick
  origin: Recorded from PyTorch 2.13 on Gloo, on two nodes made of namespaces.
  causes: [collective.mismatch]
  decoys:
    - {cause: collective.rank-absent, why: No rank is busy elsewhere. All four stacks end in all_reduce.,
      fix: "Raise the timeout, so that a rank that is saving or evaluating has time to arrive."}
    - {cause: net.interface-down, why: "Ranks 2 and 3 share a node, and they wait for each other."}
    - {cause: job.rank-crashed, why: "Every exception is a timeout, raised after the wait."}
  hints:
    - All four are in an all_reduce. Is it the same one?
    - Note the group in which each rank waits, and the line from which it called.
    - Draw an arrow from each rank to those that it waits for, and look at ranks 2 and 3.
  moral: Ranks that share two groups must call them in the same order.
  lessons: [deadlocks, peer-to-peer]

- name: twins-that-differ
  title: Twins that differ
  level: 3
  symptom: gds-checkpoint
  page: >-
    GDS checkpoints work on every node but hgx-01, where a drive was swapped on Monday. Same image, same mount options, same
    drive model. Ordinary writes are fine. Is the new drive faulty?
  bundle: protected.unstick
  origin: The mount and the drive are recorded from Linux in a QEMU guest. The free space and the rest of the node are simulated.
  causes: [gds.block-integrity]
  decoys:
    - {cause: gds.ext4-journal-mode, why: The mount table says data=ordered.}
    - {cause: gds.transport-missing, why: The NVMe driver has its GDS hooks.}
    - {cause: storage.io-failed, why: "The drive is live, and ordinary writes to it succeed.",
      fix: "Unmount the file system, repair it with fsck, and save the checkpoint again."}
  hints:
    - The software is the same everywhere. What does a drive bring with it, besides its model?
    - An NVMe drive has a low-level format. See what it keeps beside each block.
  moral: A drive that is formatted with metadata serves ordinary I/O but not GDS, and reformatting erases it.
  lessons: [data-paths]

- name: far-below-the-brochure
  title: Far below the brochure
  level: 3
  symptom: slow
  page: >-
    New 200G InfiniBand nodes, and we get a fraction of that between them. The log says NET/IB, so RDMA is on. We brought
    our tuned environment from the old cluster. Bad cables?
  bundle: two-faults.unstick
  origin: Recorded from the real NCCL 2.30.7 on the real kernel, with stand-in GPUs and InfiniBand adapters.
  causes: [rdma.gpudirect-off, collective.forced-algorithm]
  decoys:
    - {cause: net.socket-fallback, why: "The channels go \"via NET/IB\", not NET/Socket."}
    - {cause: rdma.link-degraded, why: "The port runs at 200 Gb/s, the rate that was bought."}
    - {cause: rdma.disabled, why: "NCCL_IB_DISABLE is not set, and the job uses mlx5_0.",
      fix: "Leave NCCL_IB_DISABLE unset on every node, and restart the job."}
  hints:
    - Do not stop at the first thing that you find.
    - A channel that goes straight from GPU memory ends in /GDRDMA. Do these?
    - Now read the "tuned" variables too.
  moral: Causes of slowness add up, so finish the tree after the first one.
  lessons: [scaling, benchmarks, data-paths]

- name: not-registered
  title: Not registered
  level: 3
  symptom: gds-init
  page: >-
    In our container GdsFile fails with "cuFileHandleRegister failed: file descriptor is not registered". I need it to work,
    and to really go direct. Is our PyTorch too old?
  bundle: hold-false.unstick
  origin: Recorded from PyTorch 2.11 and libcufile 1.15 on a real H100, in a virtual machine.
  causes: [gds.container, gds.driver-not-loaded]
  decoys:
    - {cause: gds.torch-too-old, why: "PyTorch 2.11 has cuFile, and the error comes from calling it."}
    - {cause: gds.config-invalid, why: /etc/cufile.json is valid.,
      fix: "Correct the syntax of cufile.json, and start the job again."}
    - {cause: gds.gpu-unsupported, why: It is an H100 with 128 GiB of BAR1.}
  hints:
    - "The page asks for two things: no error, and a direct path. Each may have its own obstacle."
    - cufile.log says more than the exception. Where does cuFile look up a disk's properties?
    - With that fixed, which kernel driver would carry the data?
  moral: Making the error go away may only get you compat mode, so check the whole direct path, from the driver to the disk.
  lessons: [data-paths]
