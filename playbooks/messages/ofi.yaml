# aws-ofi-nccl, and libfabric with its EFA provider. When the plugin does not start, NCCL goes on to other networks,
# and images that ship it say so on every machine without EFA.

- id: ofi-no-provider
  cause: rdma.no-device
  literals: ["fi_getinfo() call failed", No eligible providers were found, find any optimal provider, Only EFA provider is supported, No viable endpoint found]
  example: "NCCL WARN NET/OFI OFI fi_getinfo() call failed: No data available"
  confidence: possible
  likely_with: [network-not-usable, plugin-not-found, networks-differ, foreign-handle]
  suspects: [net.plugin]
  summaries: ["libfabric finds no EFA device. The node has none, or the job lacks /dev/infiniband."]

- id: ofi-not-started
  cause: net.plugin
  literals: [aws-ofi-nccl initialization failed, Unable to find a protocol that worked, Failed to initialize rdma protocol, Failed to initialize sendrecv protocol, "NET/OFI Initializing plugin failed",
    requires at least libfabric version, "NET/OFI Couldn't open", "NET/OFI Couldn't create", "NET/OFI Couldn't allocate endpoint", "NET/OFI Couldn't enable endpoint"]
  example: "NCCL WARN NET/OFI aws-ofi-nccl initialization failed"
  fallback: true
  confidence: possible
  likely_with: [network-not-usable, plugin-not-found, networks-differ, foreign-handle, ofi-failed]
  summaries: ["The OFI plugin did not start, so NCCL cannot use EFA."]

- id: efa-pinning-refused
  cause: rdma.memlock
  literals: ["Libfabric error: (-12)", "NET/OFI Unable to register memory (type = 1)", "NET/OFI Couldn't register memory", "NET/OFI Couldn't enable endpoint"]
  pattern: Cannot allocate memory
  example: "Libfabric error: (-12) Cannot allocate memory"
  confidence: likely
  blames: true
  summaries: ["EFA could not pin its buffers, which the limit on locked memory usually explains."]

- id: efa-queue-refused
  cause: rdma.memlock
  literals: [Unable to create extended CQ, "Unable to create CQ"]
  pattern: Cannot allocate memory
  example: "libfabric:17:1::efa:cq:efa_cq_open():92<warn> Unable to create extended CQ: Cannot allocate memory"
  confidence: possible
  summaries: [EFA had no memory for a queue. The limit on locked memory may be too low.]

- id: efa-gpu-memory-not-registered
  cause: rdma.gpudirect-broken
  literals: ["NET/OFI Unable to register memory (type = 2)", "NET/OFI GDR disabled on GDR-supported", GDR support reported to NCCL but]
  example: "NCCL WARN NET/OFI Unable to register memory (type = 2) for device 4. RC: -22, Error: Invalid argument"
  confidence: likely
  blames: true
  suspects: [net.plugin, rdma.memlock]
  summaries: [EFA could not register GPU memory. The kernel module or DMA-BUF does not suit this driver and plugin.]

- id: efa-peer-unreachable
  literals: [Unable to insert remote address into address vector, Unresponsive receiver, Unresponsive remote, Unreachable remote, "Destination is unreachable", Failed to insert address for peer]
  example: "NCCL WARN NET/OFI Unable to insert remote address into address vector for device 1. RC: 0"
  symptom: init-hang
  suspects: [net.firewall, job.rank-crashed, net.no-route]
  summaries: ["EFA cannot reach a peer. Its security group must allow all traffic to and from itself, within one availability zone."]

- id: ofi-request-failed
  literals: [completed with error, complete with error, Unable to post receive buffer, Libfabric EFA provider has encountered]
  pattern: 'NET/OFI|Libfabric EFA'
  example: "NCCL WARN NET/OFI Request 0x7f00 completed with error. RC: 103. Error: Software caused connection abort"
  fallback: true
  symptom: run-hang
  effect: true
  suspects: [job.rank-crashed, net.firewall, net.plugin]
  summaries: ["A transfer over libfabric failed, most often because its peer has gone."]

- id: ofi-remark
  literals: [Failed to initialize GDRCopy, GDRCopy support not available, Failed to resolve GDRCopy, Failed to resolve libgdrapi, GIN only supports RDMA, GIN requires GDRCopy, Could not find ncclGetVersion, Model is not supported for platform,
    with inflight requests, Failed to deregister, Unable to de-register]
  example: "NCCL WARN NET/OFI Failed to initialize GDRCopy: not found"
  level: warning
  summaries: ["The OFI plugin does without an optional feature, or is being torn down."]

- id: ofi-failed
  literals: ["WARN NET/OFI", "NET/OFI Unable", "NET/OFI Failed", "NET/OFI Could", "NET/OFI Error", "NET/OFI Invalid"]
  example: "NCCL WARN NET/OFI Failed to create NCCL OFI topology"
  fallback: true
  symptom: init-hang
  suspects: [net.plugin]
  summaries: [The OFI plugin failed. FI_LOG_LEVEL=warn makes libfabric say why.]
