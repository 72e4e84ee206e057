# States and findings that are printed as a word: by NCCL's RAS, torchfrtrace, torchrun, an RDMA port or a topology.

- name: INCOMPLETE
  means: 'In a RAS report: some of the job''s processes did not answer.'
  role: depends
  because: If it lasts, those processes are stopped, dead or cut off.
  causes: [job.rank-crashed]
  check: Ask twice, some seconds apart, and trust only what stays the same.
  command: unstick check --symptom run-hang

- name: DEAD
  means: 'In a RAS report: a process has not answered for 60 s.'
  role: cause
  because: The other ranks wait for it.
  causes: [job.rank-crashed]

- name: MISMATCH
  means: 'In a RAS report: ranks have launched different numbers of collectives, or are in different states.'
  role: depends
  because: It is normal while the counts rise. If they stand still, the rank that is behind is the culprit.
  causes: [collective.rank-absent, collective.mismatch]
  check: Ask twice, some seconds apart, and trust only what stays the same.
  command: unstick check --symptom run-hang

- name: TIMEOUT
  means: 'In a RAS report: some process answered too late, as a stopped one does.'
  role: depends
  because: It matters if the same process is missing each time.
  causes: [collective.rank-absent]
  check: Ask twice, some seconds apart, and trust only what stays the same.
  command: unstick check --symptom run-hang

- name: ERROR
  means: 'In a RAS report: a rank''s communicator has an error, which the report names.'
  role: depends
  because: That rank's own log says whether it is the culprit or a victim.
  check: Ask twice, some seconds apart, and trust only what stays the same.
  command: unstick check --symptom run-hang

- name: NOCOMM
  means: 'In a RAS report: a rank''s process has no data on this communicator.'
  role: depends
  because: It matters if it lasts while the others wait.
  causes: [launch.missing-ranks]
  check: Ask twice, some seconds apart, and trust only what stays the same.
  command: unstick check --symptom run-hang

- name: INIT
  means: In a RAS report, a communicator is still starting. On an InfiniBand port, the link is up and no subnet manager has set it up.
  role: depends
  because: Either is normal for some seconds, and a fault if it lasts.
  causes: [launch.missing-ranks, rdma.no-subnet-manager]

- name: RUNNING
  printed: [OK]
  means: 'In a RAS report: the communicator has started, and no rank reports an error.'
  role: harmless
  because: It does not prove progress, since RAS compares neither sizes nor sends and receives.

- name: FINALIZE
  means: 'In a RAS report: the communicator is being closed in good order.'
  role: harmless
  because: It is how a job ends.

- name: ABORT
  means: 'In a RAS report: the program has aborted the communicator.'
  role: effect
  because: PyTorch does so after an error or a timeout, which its log names.

- name: COLLECTIVE_TYPE_MISMATCH
  means: 'From torchfrtrace: at the same place in their order, ranks called different collectives.'
  role: cause
  because: The program's ranks do not make the same calls.
  causes: [collective.mismatch]

- name: SIZE_OR_SYNTAX_MISMATCH
  means: 'From torchfrtrace: ranks gave one collective sizes that do not fit together.'
  role: cause
  because: The program's ranks do not make the same calls.
  causes: [collective.mismatch]

- name: COLLECTIVE_DTYPE_MISMATCH
  means: 'From torchfrtrace: ranks gave one collective different data types.'
  role: cause
  because: The program's ranks do not make the same calls.
  causes: [collective.mismatch]

- name: COLLECTIVE_STATE_MISMATCH
  means: 'From torchfrtrace: a collective has finished on some ranks and not on others.'
  role: depends
  because: The calls agree, so look at the ranks on which it is unfinished, and at their links.
  causes: [gpu.fault, rdma.retry-exceeded]

- name: RendezvousTimeoutError
  means: 'From torchrun: fewer nodes joined in time than --nnodes asks for.'
  role: effect
  because: The fault is on the nodes that did not come.
  causes: [launch.missing-ranks, rendezvous.unreachable]

- name: RendezvousConnectionError
  means: 'From torchrun: it could not reach the master''s store, or lost it.'
  role: depends
  because: At the start, the address or the path is wrong. Later, the master's node has left.
  causes: [rendezvous.unreachable, job.rank-crashed]

- name: RendezvousClosedError
  means: 'From torchrun: the run with this id has already ended.'
  role: effect
  because: Another node failed or finished first.
  causes: [job.rank-crashed]

- name: ChildFailedError
  means: 'From torchrun: a rank on this node ended with an error.'
  role: effect
  because: Its "root cause" is only the first rank of this node to end, and a hung rank never ends. Read the errors above it.
  causes: [job.rank-crashed, collective.rank-absent]

- name: DistBackendError
  means: 'From PyTorch: a call to NCCL failed or timed out.'
  role: effect
  because: The reason is on the line after "Last error:".

- name: ACTIVE
  printed: [LinkUp]
  means: An RDMA port is ready for traffic (ACTIVE), or at least has a physical link (LinkUp).
  role: harmless
  because: It is the healthy state.

- name: DOWN
  printed: [Polling, Disabled, "port down"]
  means: An RDMA port has no link. Polling means that it finds no partner, and Disabled that it was turned off. A RoCE port says Disabled for either.
  role: depends
  because: It is a fault on a port that the job needs, and normal on one without a cable.
  causes: [rdma.port-down]

- name: LOC
  means: 'In NCCL''s topology: the same device. As a level, it allows no direct path at all.'
  role: harmless
  because: It is a path, and a good one.
  check: Draw the node.
  command: unstick topology

- name: NVL
  means: 'In NCCL''s topology: over NVLink.'
  role: harmless
  because: It is a path, and a good one.
  check: Draw the node.
  command: unstick topology

- name: NVB
  means: 'In NCCL''s topology: over NVLink, through another GPU.'
  role: harmless
  because: It is a path, and a good one.
  check: Draw the node.
  command: unstick topology

- name: C2C
  means: 'In NCCL''s topology: over the chip-to-chip link between a GPU and its CPU.'
  role: harmless
  because: It is a path, and a good one.
  check: Draw the node.
  command: unstick topology

- name: PIX
  means: 'In NCCL''s topology: through one PCIe switch.'
  role: harmless
  because: It is a path, and a good one.
  check: Draw the node.
  command: unstick topology

- name: PXB
  means: 'In NCCL''s topology: through several PCIe switches, and not the CPU.'
  role: harmless
  because: It is a path, and a good one.
  check: Draw the node.
  command: unstick topology

- name: P2C
  means: 'In NCCL''s topology: over the chip-to-chip link to the CPU, then PCIe to the NIC.'
  role: harmless
  because: It is a path, and a good one.
  check: Draw the node.
  command: unstick topology

- name: PXN
  means: 'In NCCL''s topology: over NVLink to another GPU, then through that GPU''s NIC.'
  role: harmless
  because: It is a path, and a good one.
  check: Draw the node.
  command: unstick topology

- name: PHB
  means: 'In NCCL''s topology: through the CPU''s host bridge.'
  role: depends
  because: It is a path, and no fault. It costs speed between a GPU and its NIC when a nearer NIC exists.
  causes: [pcie.gpu-nic-distance]
  check: Draw the node.
  command: unstick topology

- name: SYS
  means: 'In NCCL''s topology: across the link between CPU sockets.'
  role: depends
  because: It is a path, and no fault. It costs speed between a GPU and its NIC when a nearer NIC exists.
  causes: [pcie.gpu-nic-distance]
  check: Draw the node.
  command: unstick topology
