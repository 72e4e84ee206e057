# What NCCL says of its host and of its settings.

- id: shm-full
  cause: host.shm
  literals: ["failed to extend /dev/shm", posix_fallocate failed, Error while creating shared memory segment]
  pattern: 'failed to extend (?:\S+ to (?P<size>\d+) bytes(?:\s*$|, error: No space))|No space left'
  example: "NCCL WARN Error: failed to extend /dev/shm/nccl-Vz to 9637892 bytes, error: No space left on device (28)"
  confidence: confirmed
  blames: true
  summaries: ["/dev/shm has no room for a segment of {size} bytes.", /dev/shm has no room for NCCL's buffers.]

- id: out-of-descriptors
  cause: host.fd-limit
  literals: [Too many open files, "TryAccept: get errno 24 "]
  pattern: 'NCCL WARN|Call to \w+ failed|Accept failed|Socket creation|TryAccept|shared memory|NET/(?:OFI|IB)'
  example: "NCCL WARN socketTryAccept: Accept failed: Too many open files"
  confidence: confirmed
  blames: true
  summaries: [The process has as many descriptors open as its limit allows.]

# poll() refuses a set that is larger than the limit on descriptors.
- id: poll-over-limit
  cause: host.fd-limit
  literals: ["[Proxy Service] Poll failed: Invalid argument"]
  example: "NCCL WARN [Proxy Service] Poll failed: Invalid argument"
  confidence: confirmed
  blames: true
  summaries: [The limit on descriptors is below what NCCL's proxy thread needs.]

- id: shm-not-created
  cause: host.shm
  literals: [Error while creating shared memory segment, failed to create shared memory, "Error: failed to extend "]
  example: "NCCL WARN Error while creating shared memory segment /dev/shm/nccl-KW (size 5967872)"
  fallback: true
  confidence: likely
  blames: true
  summaries: ["NCCL could not create a segment in /dev/shm, which is most often too small."]

# With cuMem host memory on one side only, the other takes the handle for a file name.
- id: shm-name-garbled
  cause: launch.config-mismatch
  literals: [Error while attaching to shared memory segment]
  pattern: '\(size 0\)'
  example: "NCCL WARN Error while attaching to shared memory segment /dev/shm/nccl-x (size 0), error: No such file or directory (2)"
  confidence: likely
  suspects: [host.cumem, host.shm]
  summaries: ["A peer's shared memory handle is not a file name, so the ranks differ in NCCL_CUMEM_ENABLE or NCCL_CUMEM_HOST_ENABLE."]

- id: shm-not-attached
  literals: [Error while attaching to shared memory segment, Error while opening shared memory segment, "Could not map ", failed to open shared memory]
  example: "NCCL WARN Error while attaching to shared memory segment /dev/shm/nccl-KW (size 9637888)"
  level: warning
  fallback: true
  symptom: init-hang
  suspects: [host.shm, job.rank-crashed]
  summaries: ["A peer's segment in /dev/shm has gone. The peer died, sees another /dev/shm, or systemd's RemoveIPC removed the file."]

- id: sysfs-pci-missing
  cause: host.sysfs-hidden
  literals: ["real path of /sys/class/pci_bus"]
  pattern: 'real path of (?P<path>\S+)'
  example: "NCCL WARN Could not find real path of /sys/class/pci_bus/0000:3b/../../0000:3b:00.0"
  confidence: confirmed
  summaries: ["NCCL builds its topology from sysfs, and cannot see {path}.", NCCL cannot see the PCI tree in sysfs.]

# NCCL goes on without the path of an RDMA device. One that is made in software has none.
- id: sysfs-path-missing
  cause: host.sysfs-hidden
  literals: [Could not find real path of]
  pattern: 'real path of (?P<path>\S+)'
  example: "NCCL WARN Could not find real path of /sys/class/infiniband/mlx5_0/device"
  fallback: true
  confidence: possible
  likely_with: [topology-incomplete, result-system, result-internal]
  summaries: ["NCCL builds its topology from sysfs, and cannot see {path}.", NCCL cannot see the PCI tree in sysfs.]

- id: topology-incomplete
  literals: ["WARN Attribute ", Attribute busid of node, Failed to parse PCI bus, could not find CPU, Could not find any local path from gpu,
    No path computed to go from, Failed to find reverse path, Could not find rev link, "Add NVLink error", "Add C2c error", Add PCI Link error, "KV Convert to ", "Could not find NET with id", Could not find net id,
    Could not find NIC for rank, Could not find intermediate GPU, Could not find node of type, "Could not find GPU with rank", "Could not find local GPU", "Could not find gpu rank", "Could not find id ", ncclTopoDevToRank, ncclTopoRankToIndex,
    ncclTopoFillNet, ncclTopoGet, "XML parser is limited", "too many XML ", too many Topo links, tried to create too many nodes, "TOPO/NET : ", "NET/TOPO : ", Invalid PCI bus ID, Failed to get PCI info, "Unknown CPU architecture",
    "not found in the list of system hostHashes", Fusing NET devices, Recursive P2P computation, " too long (max "]
  example: "NCCL WARN Attribute busid of node nic not found"
  level: warning
  fallback: true
  symptom: init-hang
  suspects: [host.sysfs-hidden, launch.invalid-setting]
  summaries: ["NCCL could not build this node's topology. sysfs is incomplete, NCCL_TOPO_FILE is wrong, or the release is older than the hardware."]

- id: ranks-see-different-nodes
  literals: [does not contain rank, does not loop back to start, "Failed to determine intra", Failed to determine local ranks, but that NIC is not available for rank, should be a diviser of, tree already has]
  example: "NCCL WARN Error : ring 1 does not contain rank 0"
  level: warning
  symptom: init-hang
  suspects: [launch.config-mismatch, launch.version-mismatch]
  summaries: ["The ranks' plans do not fit together, so nodes differ in their devices, settings or release of NCCL."]

- id: adapter-counts-differ
  cause: launch.config-mismatch
  literals: [Detected mixed local Net device counts, Detected mixed local CollNet device counts]
  example: "NCCL WARN Detected mixed local Net device counts across ranks (min 7, max 8)."
  confidence: likely
  suspects: [rdma.port-down, rdma.wrong-device]
  summaries: [Some nodes have fewer usable network adapters than others.]

- id: no-transport
  literals: [No transport found, has no transport for, Error no transport for, Could not find transport to connect]
  example: "NCCL WARN No transport found for rank 0[10000] -> rank 1[20000]"
  level: warning
  symptom: init-hang
  suspects: [launch.invalid-setting, launch.config-mismatch]
  summaries: [Settings have turned off every way for two ranks to reach each other.]

- id: host-memory-exhausted
  literals: [Failed to malloc, Failed to CUDA host alloc, "bytes failed", "returned null", Allocation failed, Thread creation failed, Call to pthread_create failed, Failed to allocate]
  example: "NCCL WARN Failed to CUDA host alloc 4096 bytes"
  level: warning
  fallback: true
  symptom: init-hang
  summaries: ["NCCL could not get host memory or a thread. Check free memory, ulimit -v and -u, and the container's limits."]

- id: unknown-token
  cause: launch.invalid-setting
  literals: [Unrecognized element token, Unrecognized prefix token, All entries except the first must have a prefix]
  pattern: '(?:token|prefix:) \\?"(?P<value>[^"\\]*)'
  example: 'NCCL WARN Unrecognized element token "Rnig" when parsing "Rnig"'
  confidence: confirmed
  summaries: ['NCCL does not know "{value}" in NCCL_ALGO or NCCL_PROTO.', NCCL cannot parse NCCL_ALGO or NCCL_PROTO.]

- id: no-algorithm
  cause: launch.invalid-setting
  literals: [algorithm/protocol available, no symmetric kernel available]
  example: "NCCL WARN Error : no algorithm/protocol available"
  confidence: likely
  summaries: ["NCCL_ALGO={NCCL_ALGO} leaves no way to run this collective.", NCCL_ALGO or NCCL_PROTO leaves no way to run this collective.]

- id: comm-id-malformed
  cause: launch.invalid-setting
  literals: [Invalid NCCL_COMM_ID, "Net : No valid ", "Net : string is null", should not be called when NCCL_COMM_ID]
  example: "NCCL WARN Invalid NCCL_COMM_ID, please use format: <ipv4>:<port>"
  confidence: likely
  summaries: [NCCL_COMM_ID is not a HOST:PORT that NCCL can use.]

- id: xml-file-wrong
  cause: launch.invalid-setting
  literals: [XML Import Channel, XML Graph has wrong version, XML Topology has wrong version, "XML Parse :", XML Parse error, "XML Mismatch :"]
  example: "NCCL WARN XML Import Channel : dev 1 not found."
  confidence: confirmed
  summaries:
    - NCCL_GRAPH_FILE={NCCL_GRAPH_FILE} is malformed or describes other GPUs than the job's.
    - The file in NCCL_TOPO_FILE or NCCL_GRAPH_FILE is malformed or describes other GPUs than the job's.

- id: setting-refused
  cause: launch.invalid-setting
  literals: [Could not force merge NICs, Specified fused NIC, "TOPO/NET : Only matched", when NCCL_IB_MERGE_NICS=0, POOL_SIZE has invalid value, is too small. Minimum value, OOO RQ is force enabled,
    NCCL_IB_SUBNET_PREFIX_LEN=, Unknown netDevs policy, NCCL cannot use a plane, NCCL cannot use more than, Requested alive message batch, Use NCCL_GIN_NCONTEXTS, NCCL_ELASTIC_BUFFER_REGISTER is set,
    multiple ranks using the same NVML device, not found in PKey table]
  example: "NCCL WARN NCCL_GIN_SIGNAL_POOL_SIZE has invalid value."
  level: warning
  confidence: likely
  summaries: [NCCL refuses the setting that its warning names.]

- id: no-oob-interface
  cause: net.no-interface
  literals: [verify NCCL_OOB_NET_IFNAME]
  example: "NCCL WARN no device found matching mlx5_9, verify NCCL_OOB_NET_IFNAME"
  confidence: confirmed
  summaries: [NCCL_OOB_NET_IFNAME matches no device.]

- id: rank-out-of-range
  literals: [Invalid rank requested, Invalid device count requested, "invalid device count (", " exceeds ndev=", improper usage of ncclCommInitRank]
  example: "NCCL WARN Invalid rank requested : 4/4"
  symptom: init-hang
  suspects: [launch.config-mismatch, launch.too-many-ranks]
  summaries: [The program gave NCCL a rank or a device count that does not fit the world size.]
