# NCCL's sockets and bootstrap. docs/evidence/messages.md explains the fields.
# The connections rule reads the peer and the reason of those whose id starts with "connect-".

- id: connect-failed
  literals: ["Connect to ", ": connect to "]
  pattern: '[Cc]onnect to (?P<peer>[0-9a-fA-F:.]+)(?:%[^<]*)?<(?P<port>\d+)> (?:failed : |returned (?:\d+\()?)(?P<reason>[A-Z][A-Za-z ]*[a-z])'
  example: "NCCL WARN socketStartConnect: Connect to 192.0.2.1<51675> failed : Network is unreachable"
  level: any
  symptom: init-hang
  summaries: [A connection to another rank failed.]

- id: connect-failed-unnamed
  literals: [": connect returned ", "Call to connect returned ", "Call to connect failed"]
  pattern: 'connect (?:returned|failed ?:) (?P<reason>[A-Z][A-Za-z ]*[a-z])'
  example: "NCCL INFO socketPollConnect: connect returned Connection refused, retrying (1/34) after sleep for 100 msec"
  level: any
  symptom: init-hang
  summaries: [A connection to another rank failed.]

# Bridges of Docker and libvirt give each host the first address of the same private network.
- id: peer-on-private-link
  cause: net.wrong-interface
  literals: ["Connect to ", ": connect to "]
  pattern: 'onnect to (?:(?P<peer>172\.(?:1[7-9])\.0\.1|192\.168\.122\.1)<\d+> (?:failed|.*(?:exceeded|errno))|(?:fe80:[^<]*|169\.254\.[\d.]+|172\.17\.0\.\d+)<\d+> .*(?:unreachable|No route|timed out|Invalid arg|Cannot assign))'
  example: "NCCL WARN Connect to fe80::1%6<57335> failed : Network is unreachable"
  confidence: likely
  summaries:
    - A rank told the others to call it at {peer}, the address of a bridge that exists only inside its host.
    - A rank told the others to call it at a link-local or container address, which means nothing on another host.

- id: peer-in-container
  cause: net.wrong-interface
  literals: ["Connect to ", ": connect to "]
  pattern: 'onnect to (?P<peer>172\.17\.0\.\d+|127\.[\d.]+|169\.254\.[\d.]+|fe80:[0-9a-f:]+)(?:%[^<]*)?<\d+> (?:failed|.*(?:exceeded|errno))'
  example: "NCCL WARN socketStartConnect: Connect to 172.17.0.2<38847> failed : Software caused connection abort"
  confidence: possible
  symptom: init-hang
  summaries: ["{peer} can only be reached from its own host.", A rank's address can only be reached from its own host.]

- id: refusals-exhausted
  literals: ["Connect: exceeded retries"]
  example: "NCCL WARN socketStartConnect: exceeded retries (20000)"
  symptom: init-hang
  effect: true
  suspects: [job.rank-crashed, net.wrong-interface, net.firewall]
  summaries: ["Every call to another rank was refused. It has died, or its address leads elsewhere."]

- id: calls-dropped
  literals: ["Connect: exceeded timeouts", "PollConnect poll() returned", "PollConnect poll() failed", "SocketPollConnect to ", "socketPollConnect to "]
  example: "NCCL WARN socketPollConnect poll() returned 1, no POLLOUT events"
  symptom: init-hang
  suspects: [net.firewall, net.wrong-interface, net.no-route]
  summaries: [A call to another rank got no answer or was rejected on the way.]

# From 2.16 to 2.23 a connect can fail with no warning, leaving only its call trace.
- id: silent-connect-failure
  literals: ["INFO misc/socket.cc:"]
  pattern: 'socket\.cc:\d+ -> 2 \(Operation now in progress'
  example: "NCCL INFO misc/socket.cc:505 -> 2 (Operation now in progress)"
  level: any
  symptom: init-hang
  suspects: [net.firewall, net.no-route, net.wrong-interface]
  summaries: [A call to another rank was rejected on the way.]

- id: init-failed
  literals: ["INFO bootstrap.cc:"]
  pattern: 'bootstrap\.cc:\d+(?: \(\w+\))? -> [1-6]'
  example: "NCCL INFO bootstrap.cc:273 -> 2"
  level: any
  symptom: init-hang
  effect: true
  summaries: [NCCL's bootstrap ended in an error.]

- id: peer-closed
  literals: [Connection closed by remote peer, "Call to recv from ", "Call to send to ", "Call to send from ", "Opt: Call to ", "Call to recv failed", "Call to write failed"]
  pattern: 'closed by remote peer|: (?:Connection reset|Broken pipe|Connection refused|Software caused)'
  example: "NCCL WARN socketProgress: Connection closed by remote peer node-b<40022>"
  symptom: run-hang
  effect: true
  suspects: [job.rank-crashed]
  summaries: ["A peer closed its connection. This is an effect, so read that peer's log."]

- id: connection-lost
  literals: ["Call to recv from ", "Call to send to ", "Call to send from ", "Opt: Call to ", "Call to recv failed", "NET/Socket : socket progress error"]
  example: "NCCL WARN Net : Call to recv from 192.0.2.1<4711> failed : Connection timed out"
  fallback: true
  symptom: run-hang
  effect: true
  suspects: [net.mtu-mismatch, net.firewall, net.no-route]
  summaries: [An open connection to another rank stopped carrying data.]

- id: accept-failed
  literals: ["TryAccept: Accept failed", "TryAccept: exceeded error", "TryAccept: get errno", "Socket creation failed", "UDS: Socket creation error"]
  example: "NCCL WARN socketTryAccept: Accept failed: No buffer space available"
  level: warning
  fallback: true
  symptom: init-hang
  suspects: [host.fd-limit]
  summaries: [NCCL could not open one more socket.]

- id: family-unsupported
  cause: net.address-family
  literals: [Address family not supported by protocol]
  example: "NCCL WARN Net : Socket creation failed : Address family not supported by protocol"
  level: warning
  confidence: likely
  summaries: [A peer's address is of an IP version that this node has turned off.]

# Another user's job on the node may hold the port.
- id: ras-port-refused
  literals: ["ras/client_support.cc:"]
  pattern: 'Call to (?:bind|listen) failed'
  example: "ras/client_support.cc:160 NCCL WARN Call to bind failed: Address already in use"
  summaries: ["RAS got no port for queries, and the job runs without one."]

- id: bind-port-taken
  cause: rendezvous.port-in-use
  literals: [Call to bind failed, Call to listen failed]
  pattern: Address already in use
  example: "NCCL WARN Call to bind failed : Address already in use"
  fallback: true
  confidence: likely
  summaries:
    - The port in NCCL_COMM_ID={NCCL_COMM_ID} is taken.
    - NCCL's port is taken. Either NCCL_COMM_ID names one that is in use, or the ephemeral ports have run out.

- id: bind-failed
  literals: [Call to bind failed, Call to listen failed, "UDS: Binding to socket"]
  example: "NCCL WARN Call to bind failed : Cannot assign requested address"
  fallback: true
  symptom: init-hang
  suspects: [net.wrong-interface, net.address-family, launch.invalid-setting]
  summaries: [NCCL could not listen on the address that it chose.]

# RAS says the same of its own address, localhost, and the job goes on. Only for NCCL_COMM_ID does a second warning follow.
- id: comm-id-unresolved
  cause: rendezvous.name-resolution
  literals: [error encountered when getting address info]
  example: "NCCL WARN Net : error encountered when getting address info : Name or service not known"
  confidence: possible
  likely_with: [comm-id-malformed]
  summaries: ["A host name does not resolve: that in NCCL_COMM_ID, or else the one that RAS listens on."]

- id: root-sizes-differ
  cause: launch.config-mismatch
  literals: [mismatch in rank count from procs, mismatch in info from procs]
  pattern: 'procs(?:, nranks)? (?P<size>[1-9]\d{0,5}) (?::|vs) (?P<value>[1-9]\d{0,5})(?:\s|$|, nroots 1 vs 1, iroot 0 vs 0)'
  example: "NCCL WARN Bootstrap Root : mismatch in rank count from procs 2 : 3"
  confidence: confirmed
  summaries:
    - "Ranks disagree on the world size: {size} and {value}. NCCL's root gave up, so all of them wait."
    - Ranks disagree on the world size.

- id: root-got-garbage
  cause: launch.version-mismatch
  literals: [mismatch in rank count from procs, mismatch in info from procs, "Bootstrap Root : localId"]
  example: "NCCL WARN Bootstrap Root : mismatch in info from procs, nranks 2 vs 2, nroots 1 vs 33554442"
  fallback: true
  confidence: likely
  summaries: ["NCCL's root could not make sense of a rank's first message, as happens between different releases."]

- id: rank-checked-in-twice
  cause: launch.duplicate-rank
  literals: [ranks has already checked in]
  pattern: 'rank (?P<value>\d+) of (?P<size>\d+) ranks'
  example: "NCCL WARN Bootstrap Root : rank 1 of 3 ranks has already checked in"
  confidence: confirmed
  summaries: ["Two processes claim to be rank {value} of {size}.", Two processes claim the same rank.]

- id: versions-differ
  cause: launch.version-mismatch
  literals: [Mismatched NCCL version detected, NCCL version mismatch with remote peer]
  example: "NCCL WARN Mismatched NCCL version detected : rank 0 version 22605 rank 1 version 22703"
  confidence: confirmed
  summaries: [The ranks run different releases of NCCL.]

- id: built-for-other-version
  cause: launch.version-mismatch
  literals: [but is running with NCCL library]
  example: "NCCL WARN NCCL library is too old. This application was compiled with NCCL version 22902, but is running with NCCL library version 22809."
  confidence: confirmed
  summaries: [The program was built for another release of NCCL than the one that it loaded.]

- id: bootstrap-truncated
  cause: launch.version-mismatch
  literals: ["Message truncated : received"]
  example: "NCCL WARN Message truncated : received 1024 bytes instead of 256"
  confidence: likely
  suspects: [launch.config-mismatch]
  summaries: ["A start-up message has the wrong size, so the ranks differ in their release of NCCL or in their settings."]

- id: networks-differ
  cause: launch.config-mismatch
  literals: [socketFinalizeAccept]
  pattern: 'wrong (?:socket )?type \(?(?:peer )?[34] != (?:expected )?[34]\b'
  example: "NCCL WARN socketFinalizeAccept: wrong type 3 != 4"
  level: any
  confidence: likely
  summaries: ["One rank sends data over RDMA and its peer over TCP, so one node's RDMA is off, missing or set up differently."]

- id: foreign-handle
  literals: ["is neither AF_INET(", "socketFinalizeAccept: wrong type", ": wrong type "]
  example: "NCCL WARN ncclSocketInit: connecting to address  with family 33022 is neither AF_INET(2) nor AF_INET6(10)"
  level: warning
  fallback: true
  symptom: init-hang
  suspects: [launch.config-mismatch, launch.version-mismatch, net.plugin]
  summaries: ["A peer's address is garbage, as happens when ranks use different networks, plugins or releases."]

- id: stray-caller
  literals: ["socketFinalizeAccept: wrong magic"]
  example: "NCCL WARN socketFinalizeAccept: wrong magic 20544547 != 564ab9f2fc4b9d6c"
  summaries: ["Something that is not of this job called one of its ports, and was turned away."]

- id: sizes-differ
  literals: ["message truncated : receiving", collective mismatch error, Mismatched collective detected, caused by a collective mismatch, posted incorrect receive info, "CollNet sizes: want"]
  example: "NCCL WARN NET/Socket : peer 192.0.2.1<4711> message truncated : receiving 1048576 bytes instead of 65536"
  symptom: run-hang
  suspects: [collective.mismatch, launch.config-mismatch]
  summaries: ["Two ranks expect different amounts of data. They called different collectives, or their settings differ."]

- id: transport-not-connected
  literals: [Failed to execute operation, Proxy Call to rank]
  pattern: 'operation (?:Connect|Setup|SharedInit|Init) |\((?:Connect|Setup|SharedInit|Init)\)'
  example: "NCCL WARN Proxy Call to rank 1 failed (Connect)"
  symptom: init-hang
  effect: true
  suspects: [host.shm, rdma.memlock, net.wrong-interface]
  summaries: ["A proxy thread could not set up a connection. Its own warning, just before, says why."]

- id: proxy-failed
  literals: [Socket recv failed while polling, Failed to execute operation, Error encountered progressing operation, Proxy Call to rank, Saw abortFlag while waiting,
    ncclProxyCallBlockingUDS, ncclProxyClient, "UDS: Receiving data", "UDS: Sending data", "ncclAsyncJobComplete: job", "ncclCommSetAsyncError: error",
    communicator was revoked, is in abort state, "Failure in host setup", "hostStreamPlanCallback() failed", "[Rem Allocator]", "[Proxy Service] Poll failed", "[Proxy Service UDS] Poll"]
  example: "NCCL WARN [Proxy Service 0] Failed to execute operation Register from rank 0, retcode 2"
  level: warning
  fallback: true
  symptom: run-hang
  effect: true
  summaries: ["One of NCCL's threads reports another's failure. The cause is an earlier warning, here or on a peer."]

- id: teardown
  literals: [Could not receive type from localRank, Failed to execute operation Close, Failed to execute operation Stop, "[Service thread] Accept failed", "commReclaim: ",
    "commDestroySync: ", "ncclProxyStop: ", proxyDestroy failed, Unexpected connections are not empty, shm unlink failed, shm close failed, unlink shared memory,
    munmap of shared memory, "'driver shutting down'", "nvmlShutdown() failed", Legacy IPC cleanup callback, outstanding recovery operations, Nothing to destroy,
    " deregister COLLNET", " deregister IPC", " deregister NET", " deregister NVLS", Tuner plugin refcount, "SHM legacy: "]
  example: "NCCL WARN [Service thread] Could not receive type from localRank 0, res=3, closed=0"
  summaries: [NCCL says this when a communicator is torn down.]

- id: unused-feature
  literals: [lib wrapper not initialized, rma_socket requires GDRCopy, "MSCCL++: Cannot enable", Failed to find CUDA library, Failed to initialize NET plugin, Unable to use GIN,
    No GIN-capable devices, No RMA-capable devices, No network devices that support GDAKI, Cannot initialize CollNet, CollNet currently only supports, CollNet is not supported or fails,
    Continue without profiler, No NVML device handle, "No NVML, trying to use CUDA", "not dumping topology", "due to old driver, disabling", UNPACK plugin has incompatible version,
    mlx5dv_get_data_direct_sysfs_path, NUMA auto balancing enabled, HSA_FORCE_FINE_GRAIN_PCIE, "CC On, Multi-GPU CC Off", RAS thread terminating, RAS received unknown, Invalid client status]
  example: "NCCL WARN lib wrapper not initialized."
  summaries: ["An optional feature is not available, and NCCL does without it."]

- id: unused-library
  literals: ["dlsym failed on ", "dlvsym failed on ", "Dlsym failed on ", "Failed to open libgdrapi", "gdr_open() failed", "WARN Retrieve ", Failed to load CUDA missing symbol, CUDA some PFN functions, CUDA Driver version found is, "Could not open XML topology", "Could not open XML graph"]
  example: "NCCL WARN dlsym failed on gdr_pin_buffer_v2 - undefined symbol"
  level: warning
  summaries: ["An optional library, function or file is missing, and NCCL does without it."]

- id: adjusted
  literals: [is being ignored because, is greater than the maximum allowed, set to a value greater than, "User asked for a m", is larger than maxCTAs, "is larger than #channels", Limiting value to, "set it to 0",
    "Unsetting POLICY_", "defaulting to ALL", Ignoring SHM locality, "ignoring address", "ignoring mask", falling back to graphStreamOrdering, Invalid NCCL_COMM_BLOCKING, Max rings reached, Disabling other rings,
    falling back on simple ring, falling back to simple order, has a different number of devices, using dlid as fallback, Resiliency is enabled on a, Resiliency requires pre-posted,
    "PARAM: Duplicate", "(must be a multiple of", "Invalid NCCL_NTHREADS", "Invalid NCCL_LL128_NTHREADS", "Invalid NCCL_LL_NTHREADS", "NCCL_OOB_NET_IFNAME=", "affinity failed with", "Set CPU affinity : "]
  example: "NCCL WARN NCCL_WORK_FIFO_BYTES=100 is being ignored because it is not a power of 2."
  level: warning
  summaries: ["NCCL ignored or adjusted a setting, and carried on."]
