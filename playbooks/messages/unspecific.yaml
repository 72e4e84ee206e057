# NCCL's warnings that point to no cause in the cluster. Fallbacks are tried in the order of the files' names, and
# these are the widest, so this file comes last.

- id: api-misuse
  literals: [is not a valid pointer, mismatchs with NCCL device, argument is NULL, invalid reduction operation, "invalid root ", ": invalid type ", unknown to this communicator, "invalid pointer ", Attempt to use communicator before,
    Blocking and nonblocking, must be initialized via, argument not initialized via, "Invalid config ", "Invalig config ", Invalid argument comm, Invalid argument desc, Invalid arguments comm, Invalid handle, Invalid device,
    Comm config netName, Split shares resources, "Child comms (", Data type supplied to, CUDA graph captured, mixing different streams, corrupted comm object, has already been destroyed, in graph mode while,
    captured in a graph, for CUDA graph feature, not being captured by, Streams given to a comm, "to self without a matching", Too many aggregated, Too many async operations, Trying to launch too many,
    not in a group call, "ncclCommGrow: ", ncclRedOpDestroy, "ncclPutSignal", "ncclSignal: ", "ncclWaitSignal: ", "is invalid (must be 0)", not within valid range of ranks, is not power of 2, symmetric registration,
    "Window address must", Window registration of, window has a NULL, "matching window", valid lsaSize, member of the LSA team, "Deregister: Could not", "register fails, ", "register userbuff", NVLS register sendbuff, Unable to register user,
    Symmetric register failed, extends beyond allocation, No allocation found at, unsupported location type, "Elastic GIN: ", "MemManager: ", not supported with split_share, bcastGrowHandle, "bootstrapInit: ", Cannot create worldGinBarrier]
  example: "NCCL WARN AllReduce : sendbuff argument is NULL"
  level: warning
  fallback: true
  symptom: run-hang
  summaries: ["The program called NCCL in a way that it refuses. The fault is in the calling code, not in the cluster."]

- id: feature-unsupported
  literals: [does not support, "not supported", "GIN is disabled", User requested GIN, but none available on system, only supported on, "GIN Proxy: ", "GIN plugin ", "Invalid GIN ", "GIN-capable device type", Cannot get gin type, Cannot get backend version,
    min local net count is zero, requires GIN PROXY, backend type mismatch, v2 not available]
  example: "NCCL WARN Communicator does not support symmetric memory!"
  level: warning
  fallback: true
  symptom: run-hang
  summaries: ["The program asked for a feature that this build of NCCL, its plugin or the hardware lacks."]

- id: gdrcopy-failed
  literals: [GDRCOPY failure, "gdr_close()", "gdr_copy_from", "gdr_copy_to", "gdr_get_info", "gdr_map(handle", gdr_pin_buffer, "gdr_unmap(h", gdr_unpin_buffer]
  example: "NCCL WARN GDRCOPY failure 22"
  level: warning
  fallback: true
  symptom: init-hang
  suspects: [rdma.gpudirect-broken]
  summaries: [GDRCopy could not map GPU memory. NCCL_GDRCOPY_ENABLE=0 does without it.]

- id: internal-error
  literals: [pass NULL socket, "socket state", file descriptor is -1, socket is invalid, invalid socket, "ncclSocketMultiOp", "Proxy append ", " list loop at", List loop at, has been lost, Inactive op has next, "response for opId", "size for opId", "async opId=", "t find opId=", "completed opId=", dequeue null operation,
    Could not find pool of op, Unable to post incomplete, "ncclProxyConnect: ", "ProxyConnect: re", "[Service thread] ", "[Proxy service] ", listenSock fd fails, "UDS: Cannot ", "Unknown coll", "Unknown device", Unknown pattern, "Internal error", "Intrusive address map",
    pointer is NULL, Invalid key size, in shadow pool, Dev comm not found, "Sendrecv plan", "Sendrecv schedule", "P2p operation is", "P2p schedule", Group creation failed, Error freeing shared buffer, Not enough space to get, Expected graph id,
    Graph helper resource, "ncclSymkGet", ncclSymmetricTask, "ncclRmaProxy", IbProxyIPutSignal, "RMA proxy is", "RMA proxy comp", "RMA proxy iput", "RMA CE is not", "RMA CE: peer", "RMA: trying", Rma Proxy create, "GIN Error detected", "GIN Error on", "Error on GFD", "DOCA Error ", "DOCA failure",
    pthread_join, Thread join failed, failed to join thread, unable to allocate, called with NULL request, Listencomm in unknown, already connected sendComm, "Invalid intra-node", "invalid IPC peer", Invalid regBufType, Net registration invalid, PXN should not use,
    needs to be valid, MLOPart index, in MLOPart mask, "found in group", XML Export Channel, the number of devices, Invalid number of network, ncclNetSocketListen dev, should only reduce refcount, "getRandomData", Cannot store sizes of, nsupported address family, unsupported IP family,
    Failed to close socket, "close failed: ", "Failed to recv: ", "Failed to send: ", Failed to set environment, "ocket() failed with"]
  example: "NCCL WARN ncclSocketSend: pass NULL socket"
  level: warning
  fallback: true
  symptom: run-hang
  summaries: ["One of NCCL's own checks failed. Unless an earlier error led to it, try a newer release, and report it to NCCL."]

- id: windows-call-failed
  literals: ["WARN IPC: Failed", "WARN IPC: ReadFile", "WARN IPC: WriteFile", "WARN IPC: Duplicate", "WARN IPC: Invalid", "WARN IPC: Operation", "WARN IPC: Pipe", SetNamedPipeHandleState, create socket pair, WSAStartup failed,
    WSAPoll failed, ioctlsocket failed, GetAdaptersAddresses, ProcessAffinityMask, SetupDiGetClassDevs, CloseHandle for, UnmapViewOfFile, load nvml.dll]
  example: "NCCL WARN WSAStartup failed with error: 10091"
  level: warning
  fallback: true
  symptom: init-hang
  summaries: [A call to Windows failed.]

- id: system-call-failed
  literals: ["WARN Call to ", " failed with error ", " failed: No such", " failed : No such", " failed: Permission", " failed : Permission"]
  pattern: 'Call to (?P<value>\w+)(?:\(\))? failed(?: with error| ?:) (?P<reason>[A-Z][A-Za-z ]*[a-z])'
  example: "NCCL WARN Call to open failed: No such file or directory"
  level: warning
  fallback: true
  symptom: init-hang
  effect: true
  summaries: ["NCCL's call to {value} failed: {reason}.", A system call of NCCL's failed.]

# NCCL's result codes, as its callers print them. With logging off they are all that there is.
- id: result-system
  literals: [unhandled system error, "ncclSystemError: "]
  example: "RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:911, unhandled system error, NCCL version 2.7.8"
  fallback: true
  symptom: init-hang
  effect: true
  suspects: [net.wrong-interface, host.shm, rdma.memlock]
  summaries: ["A socket, shared memory or RDMA call of NCCL's failed. With NCCL_DEBUG=WARN it says which."]

- id: result-cuda
  literals: [unhandled cuda error, "ncclUnhandledCudaError: "]
  example: "ncclUnhandledCudaError: Call to CUDA function failed."
  fallback: true
  symptom: init-hang
  effect: true
  suspects: [gpu.driver-mismatch, job.gpu-oom, gpu.arch-unsupported]
  summaries: [A CUDA call of NCCL's failed. With NCCL_DEBUG=WARN it says which.]

- id: result-usage
  literals: ["invalid usage", "ncclInvalidUsage: "]
  pattern: '(?i)nccl'
  example: "ncclInvalidUsage: This usually reflects invalid usage of NCCL library."
  fallback: true
  symptom: init-hang
  effect: true
  suspects: [launch.duplicate-gpu, launch.too-many-ranks, launch.invalid-setting]
  summaries: ["NCCL refused how it was called: at start-up most often two ranks on one GPU, and later calls that differ. With NCCL_DEBUG=WARN it says why."]

- id: result-internal
  literals: ["ncclInternalError: ", "internal error - please report this issue to the NCCL", "internal error, NCCL version"]
  example: "ncclInternalError: Internal check failed."
  fallback: true
  symptom: init-hang
  effect: true
  suspects: [net.no-interface, launch.duplicate-gpu, launch.config-mismatch]
  summaries: ["One of NCCL's checks failed, which a wrong setting can also cause. With NCCL_DEBUG=WARN it says which."]

- id: result-remote
  literals: ["ncclRemoteError: ", remote process exited or there was a network error]
  example: "ncclRemoteError: A call failed possibly due to a network error or a remote process exiting prematurely."
  fallback: true
  symptom: run-hang
  effect: true
  suspects: [job.rank-crashed, rdma.retry-exceeded]
  summaries: [A peer or the path to it has gone. Read that peer's log.]

- id: first-collective-timeout
  literals: ["WorkNCCL(SeqNum=1, "]
  pattern: Watchdog caught collective operation timeout
  example: "[Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE)"
  symptom: init-hang
  effect: true
  suspects: [pcie.p2p-broken, collective.rank-absent, net.wrong-interface]
  summaries: ["A group's first collective timed out. Its data is being lost, or a rank never called it."]
