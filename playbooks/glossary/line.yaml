# Lines that the rules weigh together with others, so that a signature alone would give the wrong idea of them.
# A name is a signature's id, or something else that the scanner reports.
# One with printed words is of no use to a diagnosis, so only explain hands those to the scanner.

- name: watchdog-timeout
  role: effect
  because: The culprit is the rank that is silent or behind, or one that failed earlier. A longer timeout rarely helps.
  causes: [collective.rank-absent, collective.mismatch, job.rank-crashed]
  check: Give unstick the output of all ranks, and any flight recorder dumps.
  command: unstick check LOG...

- name: python-traceback
  role: depends
  because: Its last line names the exception. The first rank to raise one is the culprit, unless it only reports a timeout or a lost peer.
  causes: [job.rank-crashed]

- name: slurm-cancelled
  role: depends
  because: It is the cause if the job was still making steps. If they had stopped long before, the job had hung first.
  causes: [job.killed]

- name: connect-failed
  role: depends
  because: The address is the one that the peer offered. Refused means that nothing listens there, and a timeout that packets are dropped.
  causes: [net.wrong-interface, net.firewall, net.no-route, job.rank-crashed]

- name: connect-failed-unnamed
  role: depends
  because: Refused means that nothing listens at the peer's address, and a timeout that packets are dropped.
  causes: [net.wrong-interface, net.firewall, net.no-route, job.rank-crashed]

- name: link-went-down
  role: depends
  because: It matters if the job uses that link and ran at the time. Links also go down as they are configured.
  causes: [rdma.link-flap, net.interface-down]

- name: carrier-lost
  role: depends
  because: It matters if the job uses that link and ran at the time. Links also go down as they are configured.
  causes: [rdma.link-flap, net.interface-down]

- name: gloo-fell-back
  role: depends
  because: On several nodes, the other ranks cannot reach this one.
  causes: [net.wrong-interface]

- name: gloo-calls-loopback
  role: depends
  because: It does no harm on one node. On several, the other ranks cannot reach this one.
  causes: [net.wrong-interface]

- name: benchmark-wrong-values
  role: cause
  because: A job on these GPUs would train on damaged data.
  causes: [pcie.iommu, pcie.acs, pcie.p2p-broken]

- name: extension-root
  role: depends
  because: It is routine, unless it is the last thing that a stuck rank said.
  causes: [job.stale-lock]

- name: extension-awaited
  role: depends
  because: It is the cause if no compiler was running, since a killed build leaves its lock behind.
  causes: [job.stale-lock]

- name: gpu-full-caught
  role: depends
  because: If only this rank skipped the batch, the others now wait in a collective that it never calls.
  causes: [job.gpu-oom, collective.mismatch]

- name: cufile-compat
  role: depends
  because: Data is right, only slower. It matters if the job is meant to use GPUDirect Storage.
  causes: [gds.compat-mode]

- name: cufile-forced
  role: depends
  because: Data is right, only slower. It matters if the job is meant to use GPUDirect Storage.
  causes: [gds.compat-mode]

- name: cufile-fell-back
  role: depends
  because: Data is right, only slower. It matters if the job is meant to use GPUDirect Storage.
  causes: [gds.compat-mode]

- name: cufile-no-module
  role: depends
  because: It matters if the job is meant to use GPUDirect Storage, and P2PDMA is not set up.
  causes: [gds.driver-not-loaded]

- name: open-invalid
  role: depends
  because: With O_DIRECT, it means that the file system has no direct I/O.
  causes: [gds.fs-unsupported]

- name: joining-lightning
  role: depends
  because: Healthy jobs print it. If nothing follows for minutes, some rank has not started or cannot reach the master.
  causes: [launch.missing-ranks, rendezvous.unreachable]

- name: aside-gave-up
  role: effect
  because: The lines around it say which address did not answer.
  causes: [rendezvous.unreachable]

- name: aside-store-retry
  role: depends
  because: It is normal while the master starts, and a fault if it goes on.
  causes: [rendezvous.unreachable]

- name: aside-stack-frame
  role: effect
  because: It belongs to the error that is printed above it.

- name: web-request-failed
  role: depends
  because: It matters if the job needs that download, since the other ranks then wait for this one.

- name: phase-loaded
  means: NCCL has been loaded, and has begun no communicator.
  role: harmless
  because: Healthy jobs print it. If it is a rank's last line, the program has not yet started a communicator, or CUDA or a plugin is stuck.

- name: phase-bootstrap
  means: The rank is about to meet the others over TCP.
  role: harmless
  because: Healthy jobs print it. If it is a rank's last line, another rank is missing or cannot be reached.

- name: phase-linked
  means: The rank is linked to both of its neighbours in the bootstrap ring.
  role: harmless
  because: Healthy jobs print it. In a hang, the ranks without this line are next to the one that is missing.

- name: phase-topology
  means: Every rank has joined, and they are working out their rings and trees.
  role: harmless
  because: Healthy jobs print it. If it is the last line, one rank is slow or large packets do not pass.

- name: phase-connecting
  means: The rank is connecting the transports that will carry its data.
  role: harmless
  because: Healthy jobs print it. If it is the last line, a peer has failed, or the path for data does not work.

- name: phase-complete
  means: A communicator has finished its start-up.
  role: harmless
  because: Silence after it is normal, since collectives log nothing.

- name: interface
  means: NCCL chose this interface for its TCP connections, and gives its address to the other ranks.
  role: depends
  because: It is right if every other node can reach that address.
  causes: [net.wrong-interface]

- name: tcp
  means: NCCL sends data between nodes over TCP.
  role: depends
  because: That is fine on one node, or where there is no RDMA. Otherwise it is many times slower than it should be.
  causes: [net.socket-fallback]

- name: no-ports
  means: NCCL found no RDMA port that it can use.
  role: depends
  because: That is fine on one node, or with a plugin such as EFA's. Otherwise data goes over TCP.
  causes: [rdma.no-device, rdma.port-down, rdma.wrong-device]

- name: network
  means: NCCL sends data between nodes over this network, and not over TCP.
  role: harmless
  because: Healthy jobs print it. On a channel's line, GDRDMA shows that GPUDirect RDMA is in use.

- name: ports
  means: NCCL lists the RDMA ports that it will use.
  role: harmless
  because: Healthy jobs print it. A port that is down is left out without a word, so count them.

- name: p2p
  means: These two GPUs talk directly, over NVLink or PCIe.
  role: harmless
  because: It is the fastest way within a node.

- name: shared-memory
  means: These two GPUs talk through host memory.
  role: depends
  because: That is normal on GPUs without P2P or on different sockets, and slow on a node with NVLink.
  causes: [gpu.p2p-off]

- name: info
  means: unstick has nothing particular on this line. At INFO, NCCL reports what it does, including what it tries and then does without.
  role: harmless
  because: No known trouble has these words at this level. A failure that NCCL cannot get round has a WARN line.

- name: alarm
  means: PyTorch's watchdog reports how far this rank had come when a collective hung.
  role: effect
  because: Every waiting rank prints it. The culprit is the rank that is silent, or whose counts are behind.
  causes: [collective.rank-absent, collective.mismatch]
  check: Give unstick the output of all ranks, and any flight recorder dumps.
  command: unstick check LOG...

- name: watchdog-gives-up
  printed: ["Some NCCL operations have failed or timed out", "To avoid data inconsistency", "Terminating the process after attempting to dump"]
  means: PyTorch ends this process, since its GPU's data can no longer be trusted.
  role: effect
  because: It follows a timeout or an error that was printed before it, and says nothing of the cause.
  causes: [collective.rank-absent, job.rank-crashed]

- name: watchdog-ended
  printed: ["watchdog thread terminated with exception"]
  means: PyTorch's watchdog ends this process with the error that follows these words.
  role: effect
  because: It only passes that error on, which may be a timeout or any CUDA error.
  causes: [collective.rank-absent, job.rank-crashed]

- name: watchdog-counts
  printed: ["last enqueued NCCL work", "Last enqueued NCCL work", "last enqueued work:"]
  means: PyTorch gives the numbers of the last collectives that this rank called and finished.
  role: effect
  because: Every waiting rank prints it. The culprit is the rank that is silent, or whose counts are behind.
  causes: [collective.rank-absent, collective.mismatch]

- name: watchdog-told
  printed: ["Observed flight recorder dump signal", "Received a dump signal", "Received a global dump signal", "Received a global timeout", "Received a timeout signal"]
  means: Some rank has timed out, and all are asked to dump their flight recorders.
  role: effect
  because: The rank that it names was only the first to tire of waiting.
  causes: [collective.rank-absent, collective.mismatch]

- name: watchdog-stuck
  printed: ["watchdog got stuck for", "Heartbeat monitor timed out", "Could not acquire GIL within"]
  means: A CUDA or NCCL call, or Python's lock, has blocked this rank's own watchdog.
  role: depends
  because: If only this rank says so, suspect it and its GPU. If all do, they wait for something else.
  causes: [gpu.fault, collective.rank-absent]

- name: no-stack
  printed: ["Stack trace of the failed collective"]
  means: PyTorch says where the collective that failed was called. It knows that only if the flight recorder is on.
  role: effect
  because: It follows a timeout or an error that was printed before it, and says nothing of the cause.
  causes: [collective.rank-absent, job.rank-crashed]

- name: store-gone
  printed: ["ailed to recv, got 0 bytes", "flag on TCPStore"]
  means: The connection to the master's store has closed.
  role: effect
  because: The master left first, so read the log of its node.
  causes: [job.rank-crashed]

- name: workers-stopped
  printed: ["closing signal SIGTERM"]
  means: torchrun stops a rank that was still running.
  role: effect
  because: Another rank has failed, or torchrun was told to stop. A rank that hung is among those that it stops.
  causes: [job.rank-crashed, job.killed]

- name: first-observed
  printed: ["Root Cause (first observed failure)"]
  means: torchrun names the first rank of this node that it saw end.
  role: effect
  because: That is often a victim, since a hung rank never ends and other nodes are not compared.
  causes: [job.rank-crashed, collective.rank-absent]

- name: exit
  means: A process of the job has ended.
  role: depends
  because: The first rank to end is the culprit, unless it only reports a timeout or a lost peer. The launcher then stops the others.
  causes: [job.rank-crashed, job.killed]

- name: exception
  means: The program raised this exception.
  role: depends
  because: The first rank to raise one is the culprit, unless it only reports a timeout or a lost peer.
  causes: [job.rank-crashed]
