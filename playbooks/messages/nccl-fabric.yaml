# RDMA, as NCCL's own transport and the IBext and UCX plugins report it.

- id: network-not-usable
  cause: rdma.no-device
  literals: [Failed to initialize any NET plugin, "Error: network ", Network returned 0 device]
  pattern: 'any NET plugin|network IB(?:ext\w*)? not found|returned 0'
  example: "NCCL WARN Error: network IB not found."
  confidence: likely
  blames: true
  suspects: [net.plugin, launch.invalid-setting]
  summaries: ["The job demands a network through NCCL_NET, and NCCL found no device for it."]

- id: plugin-not-found
  cause: net.plugin
  literals: ["Error: network "]
  pattern: 'Error: network (?P<value>.+) not found'
  example: "NCCL WARN Error: network AWS Libfabric not found."
  fallback: true
  confidence: likely
  suspects: [launch.invalid-setting]
  summaries: ["The job demands the network {value}, and no plugin of that name started.", The job demands a network that no plugin provides.]

- id: plugin-not-loaded
  cause: net.plugin
  literals: ["undefined symbol: ", " not found (required by", libfabric.so, libhwloc.so, libcudart.so, "libucp.so.0", "libucs.so.0", "libefa.so.1"]
  pattern: '(?:NET/Plugin|libnccl-net).*?(?P<reason>undefined symbol: \w+|version .\S+ not found|lib(?:fabric|hwloc|cudart|ucp|ucs|efa)\S+ cannot open)'
  example: "NCCL INFO NET/Plugin: Plugin load (libnccl-net.so) returned 2 : libfabric.so.1: cannot open shared object file"
  level: any
  confidence: possible
  likely_with: [network-not-usable, networks-differ, foreign-handle]
  summaries: ["The network plugin is there and does not load: {reason}.", The network plugin is there and does not load.]

- id: verbs-missing
  cause: rdma.no-library
  literals: ["Failed to open libibverbs.so[.1]", not open libibverbs.so.1]
  example: "NCCL INFO Failed to open libibverbs.so[.1]"
  level: any
  confidence: possible
  likely_with: [network-not-usable]
  summaries: ["The job has no verbs library, so NCCL cannot use RDMA."]

- id: verbs-device-closed
  cause: rdma.no-device
  literals: ["NET/IB : Unable to open device", "NET/IB : Unable to query", Call to ibv_open_device failed, Call to ibv_get_device_list failed]
  pattern: 'to (?:open|query) device (?P<device>\S+)|Unable to query|Call to'
  example: "NCCL WARN NET/IB : Unable to open device mlx5_0"
  confidence: possible
  likely_with: [network-not-usable, networks-differ, foreign-handle]
  summaries: ["The job sees {device} and cannot open it, so /dev/infiniband is missing or not permitted.", The job cannot open an RDMA device.]

- id: link-layers-clash
  cause: rdma.wrong-device
  literals: [connect incompatible devices, device is incompatible with the local, connect net devices with different link_layer]
  pattern: 'NET/IB'
  example: "NCCL WARN NET/IB : Remote RoCE device is incompatible with the local [0]mlx5_0:1/IB."
  confidence: confirmed
  summaries: [NCCL tried to pair an InfiniBand port with a RoCE port.]

# From 2.26 NCCL then leaves the two apart and goes on, unless NCCL_NET_FORCE_MERGE names them.
- id: link-layers-not-merged
  cause: rdma.wrong-device
  literals: [merge incompatible devices, together with different link_layer]
  example: "NCCL WARN NET/IB : Attempted to merge incompatible devices: [0]mlx5_0:1/IB and [1]mlx5_1:1/RoCE."
  confidence: possible
  likely_with: [queue-pair-not-connected, queue-pair-unreachable, setting-refused, result-usage]
  summaries: ["NCCL uses both InfiniBand and RoCE ports, which cannot reach each other."]

- id: link-layers-mixed
  cause: rdma.wrong-device
  literals: [":1/RoCE [RO]", ":1/RoCE ; OOB", ":1/RoCE [1]", ":1/RoCE [2]", ":1/RoCE [3]", ":1/RoCE [4]", ":1/RoCE [5]"]
  pattern: 'NET/IB : Using .*(?:/IB .*/RoCE|/RoCE .*/IB)'
  example: "NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/RoCE [RO]; OOB eth0:192.0.2.1<0>"
  level: any
  confidence: possible
  likely_with: [queue-pair-not-connected, queue-pair-unreachable]
  summaries: ["NCCL uses both InfiniBand and RoCE ports, which cannot reach each other."]

- id: pinning-refused
  cause: rdma.memlock
  literals: [Call to ibv_reg_mr, Call to ibv_create_qp, Call to ibv_create_cq, mlx5dv_create_qp failed]
  pattern: 'error Cannot(?: allocate)?\s*$|Cannot allocate memory|Resource temporarily|ibv_\w+ failed\s*$'
  example: "NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory"
  confidence: likely
  blames: true
  summaries: ["The kernel refused to pin memory for RDMA, which the limit on locked memory usually explains."]

- id: gpu-memory-not-registered
  cause: rdma.gpudirect-broken
  literals: [Call to ibv_reg_mr, Call to ibv_reg_dmabuf_mr, Call to mlx5dv_reg_dmabuf_mr]
  example: "NCCL WARN Call to ibv_reg_mr_iova2 failed with error Bad address"
  fallback: true
  confidence: likely
  blames: true
  suspects: [rdma.memlock]
  summaries: ["The adapter could not register a buffer. For GPU memory, that means nvidia-peermem or DMA-BUF does not work."]

- id: gid-unusable
  cause: rdma.wrong-gid
  literals: [Call to ibv_modify_qp failed, Call to ibv_query_gid failed, in ncclIbRoceGetVersionNum]
  pattern: 'No data available|No such device|Cannot assign|query_gid|local GID (?:::,|fe80:)|RoceGetVersionNum'
  example: "NCCL WARN Call to ibv_modify_qp failed with 61 No data available, on dev mlx5_0:1, curr state INIT, next state RTR, local GID index 3"
  confidence: likely
  suspects: [rdma.wrong-device]
  summaries: ["The GID that NCCL took is empty, link-local, or belongs to an interface that the job cannot see."]

- id: queue-pair-unreachable
  literals: [Call to ibv_modify_qp failed]
  pattern: '(?:timed out|unreachable|No route to host)(?:, on dev (?P<device>[^:\s]+))?'
  example: "NCCL WARN Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_0:1, curr state INIT, next state RTR"
  fallback: true
  symptom: init-hang
  suspects: [rdma.cross-rail, rdma.wrong-gid, rdma.wrong-device]
  summaries: ["{device} has no path to the peer's RoCE address.", The adapter has no path to the peer's RoCE address.]

- id: queue-pair-not-connected
  literals: [Call to ibv_modify_qp failed]
  example: "NCCL WARN Call to ibv_modify_qp failed with error Invalid argument"
  fallback: true
  symptom: init-hang
  suspects: [rdma.wrong-gid, rdma.wrong-device, rdma.cross-rail]
  summaries: ["The adapter refused the peer's address. The GID is wrong, or the two ports are of different kinds."]

- id: verbs-call-failed
  literals: [Call to ibv_create_, Call to ibv_alloc_pd, Call to ibv_query_, Call to ibv_set_ece, "NET/MLX5: Call to", mlx5dv_create_qp failed, "WARN IB device ", Trying to use non-exist, "NET/IB : Cannot ", "Can't make virtual NIC", Requested properties for]
  example: "NCCL WARN Call to ibv_create_qp failed with error Invalid argument"
  fallback: true
  symptom: init-hang
  suspects: [rdma.wrong-device, rdma.memlock, rdma.no-library]
  summaries: ["An adapter refused a basic request, so it may be of a kind that NCCL cannot use."]

# A port that dies and a peer that dies look the same to the sender, so both count as effects.
- id: retries-over-link-local
  cause: rdma.wrong-gid
  literals: [Got completion from peer]
  pattern: '(?:error |status=(?:\w+\()?)12\b.*localGid (?:fe80:|::\s)'
  example: "NCCL WARN NET/IB : Got completion from peer 192.0.2.2<4711> with status=12 opcode=0 len=0 vendor err 129 (Recv) localGid fe80::1 remoteGidsfe80::2"
  confidence: likely
  effect: true
  suspects: [rdma.retry-exceeded]
  summaries: ["RDMA packets got no answer, and were sent from a link-local GID, which no router forwards."]

- id: retries-exceeded
  cause: rdma.retry-exceeded
  literals: [Got completion from peer, Got completion with error]
  pattern: 'completion (?:from peer (?:(?P<peer>[0-9a-f:.]+)<|\S)\S* )?with (?:error |status=(?:\w+\()?)12\b(?:.* hca (?P<device>\S+))?'
  example: "NCCL WARN NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129"
  fallback: true
  confidence: likely
  effect: true
  symptom: run-hang
  suspects: [rdma.wrong-gid, rdma.cross-rail]
  summaries:
    - RDMA packets from {device} to {peer} got no answer. At the first collective that is addressing; later, a link or the peer has died.
    - RDMA packets to {peer} got no answer. At the first collective that is addressing; later, a link or the peer has died.
    - RDMA packets got no answer. At the first collective that is addressing; later, a link or the peer has died.

- id: adapter-cannot-reach-buffer
  cause: pcie.acs
  literals: [Got completion from peer, Got completion with error]
  pattern: 'with (?:error |status=(?:\w+\()?)4\b'
  example: "NCCL WARN NET/IB : Got completion with error 4, opcode 0, len 0, vendor err 81"
  confidence: likely
  blames: true
  suspects: [rdma.gpudirect-broken, pcie.iommu]
  summaries: ["The adapter could not reach a GPU's buffer (local protection error), as happens when ACS redirects PCIe peer traffic."]

- id: peer-adapter-failed
  literals: [Got completion from peer, Got completion with error]
  pattern: 'with (?:error |status=(?:\w+\()?)1[01]\b'
  example: "NCCL WARN NET/IB : Got completion with error 11, opcode 0, len 0, vendor err 137"
  symptom: run-hang
  effect: true
  suspects: [pcie.acs, rdma.gpudirect-broken, job.rank-crashed]
  summaries: [The peer's adapter could not write to its buffer. Read that peer's log.]

- id: request-size-refused
  literals: [Got completion from peer, Got completion with error]
  pattern: 'with (?:error |status=(?:\w+\()?)[19]\b'
  example: "NCCL WARN NET/IB : Got completion with error 9, opcode 0, len 0, vendor err 138"
  symptom: run-hang
  suspects: [net.mtu-mismatch, launch.config-mismatch]
  summaries: ["An RDMA packet had a size that its receiver did not expect, as happens when the ports' MTUs differ."]

- id: completion-failed
  literals: [Got completion from peer, Got completion with error, Got CQE with error, communicator encountered a fatal error, "ibv_post_send() failed", "ibv_post_recv() failed", "Call to ibv_poll_cq", async fatal event,
    marked as failed, The error is fatal, "NET/IB: Fatal error", Unsupported completion status, find a functional device, find a replacement QP, number of probing attempts]
  example: "NCCL WARN NET/IB : Got completion with error 5, opcode 0, len 0, vendor err 249"
  level: warning
  fallback: true
  symptom: run-hang
  effect: true
  summaries: ["An RDMA connection broke. The first completion error that is not status 5, here or on the peer, says why."]

# NCCL hears of every port of every adapter that it opened, whether or not the job uses it.
- id: port-went-down
  cause: rdma.port-down
  literals: [Got async event, Got async error event, Got non-fatal async event]
  pattern: '(?:: (?P<device>\w+):\d+ )?Got [a-z -]+: port error'
  example: "NCCL WARN NET/IB : mlx5_0:1 Got async event : port error"
  confidence: possible
  likely_with: [retries-exceeded]
  blames: true
  summaries: ["The port of {device} went down under the job.", An RDMA port went down under the job.]

- id: port-came-up
  literals: [Got async event, Got async error event, Got non-fatal async event]
  pattern: '(?:: (?P<device>\w+):\d+ )?Got [a-z -]+: port active'
  example: "NCCL WARN NET/IB : mlx5_0:1 Got async event : port active"
  summaries: ["The port of {device} came up.", An RDMA port came up.]

- id: adapter-failed
  literals: [Got async event, Got async error event]
  pattern: 'catastrophic|fatal|access violation|work queue error'
  example: "NCCL WARN NET/IB : Got async event : local catastrophic error"
  symptom: run-hang
  summaries: [An adapter or one of its queues failed. The kernel log has the driver's account.]

- id: fabric-event
  literals: [Got async event, Got async error event, Got non-fatal async event, GID table changed, unknown event type (, Encountered a stale CQE, It might be a CTS message]
  example: "NCCL WARN NET/IB : Got async event : client reregistration"
  fallback: true
  summaries: ["The fabric announced a change, which by itself stops nothing."]

- id: verbs-internal-error
  literals: [Attempting to free a, Attempting to initiate a, Attempting to repost, could not retreive a request, Cannot replace QP, "Invalid request index", "Invalid wr_id", No format specified for, "expected a 'recv' request", "expected a 'send' request", Unknown completion,
    Unrecognized request type, of request reposting, "NET/IB: could not find mr", "called when comm-", "NET/IB: sendReq(", "NET/IB: wc-", resiliency send request, Unexpected GoToPrevState, "WARN NET/IB: ncclIbResiliency"]
  example: "NCCL WARN NET/IB: Unrecognized request type. request->type=7"
  level: warning
  fallback: true
  symptom: run-hang
  summaries: ["One of NCCL's own checks of an RDMA connection failed. Unless an earlier error led to it, try a newer release."]

- id: memlock-low
  cause: rdma.memlock
  literals: ["libibverbs: Warning: RLIMIT_MEMLOCK is"]
  example: "libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes."
  confidence: possible
  likely_with: [plugin-failed, verbs-call-failed, gpu-memory-not-registered, result-system]
  summaries: [The limit on locked memory is too low for RDMA.]

- id: plugin-failed
  literals: ["Failed: UCX error", "ucx_plugin.c:", "ucx_rma_plugin.c:", "ucx_uct_lib.c:", "NET/FasTrak", "NET/GPUDirectTCPX"]
  example: "ucx_plugin.c:500 NCCL WARN Failed: UCX error ucx_plugin.c:500 '-6'"
  level: warning
  fallback: true
  symptom: init-hang
  suspects: [net.plugin]
  summaries: [A network plugin failed. NCCL_NET_PLUGIN=none does without it.]

- id: sharp-unavailable
  literals: ["sharp_plugin.c:", SHARP coll init error, SHARP group create]
  example: "sharp_plugin.c:300 NCCL WARN NET/IB : SHARP coll init error: Cannot create SHARP job(-11)"
  level: warning
  fallback: true
  summaries: ["In-network reduction is not available, and NCCL does without it."]
