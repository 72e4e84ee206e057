# Every variable of probes/nccl, which has its type and releases. Defaults are those of 2.30.7.
# One with no meaning came later, and is known only by its name.

- name: NCCL_AGG_ALLOC_MODE
  means: 'How a group''s collectives were shared among channels: ROUND_ROBIN or SHORTEST_QUEUE.'
  default: unset

- name: NCCL_AGG_CHANNEL_SIZE
  means: The bytes that a group of collectives put on one channel before it used another.
  default: chosen by NCCL

- name: NCCL_ALGO
  means: Limits the algorithms that NCCL may choose from. A leading ^ excludes those listed.
  default: all that the hardware allows
  risk: NCCL picks the best one for each size, so a forced one slows some sizes. From 2.24, a collective that is left with none fails.
  causes: [collective.forced-algorithm]

- name: NCCL_ALLGATHERV_ENABLE
  means: Lets NCCL run a group's broadcasts as one all-gather of uneven parts.
  default: '1'
  undocumented: true

- name: NCCL_ALLOC_P2P_NET_LL_BUFFERS
  means: 1 gives every send and receive connection over the network its own low-latency buffers, at a cost in memory.
  default: '0'

- name: NCCL_BUFFSIZE
  means: The buffer of each connection between two GPUs, in bytes.
  default: '4194304'
  risk: A small one starves large messages, and a large one takes GPU memory for every connection.
  causes: [collective.forced-algorithm]

- name: NCCL_CE_CHUNK_SIZE
  undocumented: true

- name: NCCL_CE_COLL_AG_MULTICAST_THRESHOLD
  undocumented: true

- name: NCCL_CE_INTRA_GPU_MEMCPY_ENABLE
  undocumented: true

- name: NCCL_CFT_ENABLE
  undocumented: true

- name: NCCL_CGA_CLUSTER_SIZE
  means: How many of NCCL's thread blocks form a cluster, on Hopper and later.
  default: the program's choice, or else NCCL's

- name: NCCL_CHECK_MODE
  means: 'Checks the arguments of each call: DEFAULT does not, DEBUG_LOCAL does on each rank, and DEBUG_GLOBAL does across ranks.'
  default: DEFAULT
  risk: The checks add latency to every call.
  risky: '(?i)debug'

- name: NCCL_CHECK_POINTERS
  means: 1 checks the CUDA pointers of each call. NCCL_CHECK_MODE replaces it.
  risk: The check adds latency to every call.
  risky: 'on'
  default: '0'

- name: NCCL_CHUNK_SIZE
  means: Overrides the chunk size of sends and receives, in bytes.
  default: '0'
  undocumented: true

- name: NCCL_COLLNET_ENABLE
  means: 1 lets a CollNet plugin, such as SHARP, reduce inside the network's switches.
  default: 0, unless the program asks for it
  risk: It needs the plugin and a fabric that is set up for it, on every node.
  risky: 'on'

- name: NCCL_COLLNET_NODE_THRESHOLD
  means: The fewest nodes at which CollNet is used.
  default: '2'

- name: NCCL_COMM_BLOCKING
  means: 0 makes NCCL's calls return at once with ncclInProgress, and 1 makes them block. It overrides the program's choice.
  default: the program's choice, or else 1
  risk: A program that expects blocking calls takes ncclInProgress for an error.
  risky: 'off'

- name: NCCL_COMM_ID
  means: Fixes the address of NCCL's bootstrap root, as HOST:PORT. Bootstrap then takes the interface in that subnet, whatever NCCL_SOCKET_IFNAME says.
  risk: Every communicator then uses the one port, and start-up fails on a node with no interface in that subnet. PyTorch does not need it.
  causes: [net.no-interface, launch.invalid-setting]
  default: unset
  undocumented: true

- name: NCCL_COMM_SHRINK_SHARE_RESOURCES
  means: 1 lets a shrunk communicator share its parent's connections and buffers.
  default: the program's choice, or else NCCL's
  undocumented: true

- name: NCCL_COMM_SPLIT_SHARE_RESOURCES
  means: 1 lets a split communicator share its parent's connections and buffers.
  default: the program's choice, or else NCCL's
  undocumented: true

- name: NCCL_CONF_FILE
  means: A file of NAME=value lines that NCCL reads instead of ~/.nccl.conf. The environment outranks it, and it outranks /etc/nccl.conf.
  default: '~/.nccl.conf'
  risk: NCCL does not expand ~, and ignores lines with export or spaces.

- name: NCCL_CONNECT_ROUND_MAX_PEERS
  means: How many peers a rank connects to in one round of transport set-up.
  default: '128'
  undocumented: true

- name: NCCL_CREATE_THREAD_CONTEXT
  means: 1 gave NCCL's proxy threads a CUDA context of their own.
  default: '0'

- name: NCCL_CROSS_NIC
  means: 'Whether a ring or tree may use different NICs on different nodes: 0 never, 1 freely, 2 when that is faster.'
  risk: On a fabric whose rails are not joined, anything but 0 can pair NICs that cannot reach each other.
  risky: 'on'
  valid: '^[012]$'
  takes: 0, 1 or 2
  causes: [rdma.cross-rail]
  default: '2'

- name: NCCL_CTA_POLICY
  means: 'How sparing NCCL is with the GPU''s thread blocks: DEFAULT, EFFICIENCY or ZERO.'
  default: DEFAULT

- name: NCCL_CUDA_PATH
  means: The folder from which NCCL loaded libcuda.so.
  default: unset

- name: NCCL_CUMEM_ENABLE
  means: Whether NCCL allocates GPU memory with CUDA's cuMem calls.
  default: on from 2.19, where the driver supports it
  risk: 0 also turns off lazy connection and multi-node NVLink.
  risky: 'off'

- name: NCCL_CUMEM_HOST_ENABLE
  means: Whether ranks of a node share host memory through cuMem instead of /dev/shm.
  default: on from 2.24, with a driver for CUDA 12.6 or later
  risk: On, it needs NUMA calls that Docker blocks without SYS_NICE, which fails before 2.26.3. Off, it needs a large /dev/shm.
  causes: [host.cumem, host.shm]

- name: NCCL_DEBUG
  means: How much NCCL logs, on standard output. WARN gives the reason for each failure. INFO adds start-up and the choice of interface and transport, and costs nothing once the job runs.
  default: unset, which logs nothing
  harmless: true
  risk: TRACE can write a line for every call.
  risky: '(?i)trace'
  causes: [launch.debug-overhead]

- name: NCCL_DEBUG_FILE
  means: Sends NCCL's log to this file instead of standard output. %h becomes the host, and %p the process.
  risk: Without %p, the ranks of a node overwrite each other's file. If it cannot be opened, the log stays on standard output without a word.
  risky: '^(?:[^%]|%[^p])*$'
  default: unset

- name: NCCL_DEBUG_LEVELS
  undocumented: true

- name: NCCL_DEBUG_SUBSYS
  means: Which subsystems write INFO lines. It replaces the default list, and a leading ^ excludes. INIT,BOOTSTRAP,ENV,NET,GRAPH suits most hangs.
  risk: With NCCL_DEBUG=INFO, COLL, TUNING, PROXY, CALL and ALL write a line for every collective, which slows a job.
  risky: '(?i)\b(coll|tuning|proxy|call|all)\b|^\^'
  causes: [launch.debug-overhead]
  default: INIT,BOOTSTRAP,ENV

- name: NCCL_DEBUG_TIMESTAMP_FORMAT
  means: The strftime format of the time on log lines.
  harmless: true
  default: '"[%F %T] "'

- name: NCCL_DEBUG_TIMESTAMP_LEVELS
  means: Which log levels carry a time. ALL helps to order the events of several ranks.
  harmless: true
  default: WARN

- name: NCCL_DEV_API_JIT
  means: 1 tells NCCL that the device API's code is compiled at run time, and so is of the latest version.
  default: '0'
  undocumented: true

- name: NCCL_DIAGNOSTICS_ECC_THRESHOLD
  undocumented: true

- name: NCCL_DIAGNOSTICS_IB_BW_TIMEOUT
  undocumented: true

- name: NCCL_DISABLE_MEM_MANAGER
  means: 1 turns off NCCL's memory manager, for its own tests.
  default: '0'
  undocumented: true

- name: NCCL_DMABUF_ENABLE
  means: Whether NCCL may use DMA-BUF for GPUDirect RDMA.
  risk: With 0 and no nvidia-peermem, data is copied through host memory.
  risky: 'off'
  causes: [rdma.gpudirect-off]
  default: '1'

- name: NCCL_ELASTIC_BUFFER_REGISTER
  means: Whether a registered window may have parts that lie in host memory.
  default: '1'
  undocumented: true

- name: NCCL_ENABLE_VERSION_CHECK
  means: Whether the device API refuses a program that was compiled for a newer NCCL than it runs with.
  default: '1'
  undocumented: true

- name: NCCL_ENQUEUE_REARCH_ENABLE
  undocumented: true

- name: NCCL_ENV_PLUGIN
  means: Names a plugin that supplies NCCL's settings.
  default: unset

- name: NCCL_GDAKI_FORCE_MCST
  undocumented: true

- name: NCCL_GDAKI_USE_RELIABLE_DB
  means: Has the queue pairs of GPU-initiated networking work without a doorbell record.
  default: '0'
  undocumented: true

- name: NCCL_GDRCOPY_ENABLE
  means: 1 has the CPU write NCCL's control data straight into GPU memory, through GDRCopy.
  risk: It needs the GDRCopy library and the gdrdrv module.
  risky: 'on'
  default: '0'
  undocumented: true

- name: NCCL_GDRCOPY_FIFO_ENABLE
  means: With GDRCopy, keeps the queue of work in GPU memory.
  default: '1'
  undocumented: true

- name: NCCL_GDRCOPY_FLUSH_ENABLE
  means: With GDRCopy, flushes received data with a PCIe read by the CPU.
  default: '0'
  undocumented: true

- name: NCCL_GDRCOPY_SYNC_ENABLE
  means: With GDRCopy, keeps the proxy's progress counters in GPU memory.
  default: '1'
  undocumented: true

- name: NCCL_GDRCOPY_TAIL_ENABLE
  means: The earlier name of NCCL_GDRCOPY_SYNC_ENABLE.
  default: '1'

- name: NCCL_GDRCOPY_USE_INTERNAL_DMABUF
  means: Has NCCL map GPU memory through DMA-BUF instead of libgdrapi. With 1 a failure is an error, and with 2 it is not.
  default: '0'
  undocumented: true

- name: NCCL_GDR_FLUSH_DISABLE
  means: 1 skips the read that makes sure that data received by GPUDirect RDMA has reached the GPU.
  risk: Where the flush is needed, a kernel can read stale data, and nothing reports it.
  risky: 'on'
  default: '0'
  undocumented: true

- name: NCCL_GIN_COUNTER_POOL_SIZE
  means: How many counters GPU-initiated networking (GIN) set aside.
  default: '524288'

- name: NCCL_GIN_ENABLE
  means: 0 turns off GPU-initiated networking (GIN), with which kernels start network transfers themselves.
  default: '1'
  undocumented: true

- name: NCCL_GIN_ERROR_QUERY_SEC
  means: The seconds between checks of GPU-initiated networking's queue pairs for errors.
  default: '10'
  undocumented: true

- name: NCCL_GIN_EXCLUSIVE_CONTEXTS
  means: Overrode whether a device communicator had contexts of GPU-initiated networking to itself.
  default: '-1'

- name: NCCL_GIN_GDAKI_LAG_AWARE_DISABLE
  undocumented: true

- name: NCCL_GIN_GDAKI_MAX_DEST_RD_ATOMIC
  means: How many incoming reads and atomics a queue pair of GPU-initiated networking takes at once.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_GIN_GDAKI_MAX_QP_RD_ATOMIC
  means: How many reads and atomics a queue pair of GPU-initiated networking has under way at once.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_GIN_GDAKI_NIC_HANDLER
  means: Chooses how the NIC's doorbell is rung in GPU-initiated networking.
  default: '0'
  undocumented: true

- name: NCCL_GIN_GDAKI_QP_DEPTH
  means: The depth of the send queues of GPU-initiated networking.
  default: '128'
  undocumented: true

- name: NCCL_GIN_IB_OOO_OPT
  undocumented: true

- name: NCCL_GIN_IB_TC
  means: The traffic class of GPU-initiated networking.
  default: that of NCCL_IB_TC
  undocumented: true

- name: NCCL_GIN_NCONNECTIONS
  means: Overrides how many connections GPU-initiated networking opens.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_GIN_NCONTEXTS
  means: How many contexts GPU-initiated networking made.
  default: '-1'

- name: NCCL_GIN_PLUGIN
  means: Names the plugin for GPU-initiated networking.
  default: unset
  undocumented: true

- name: NCCL_GIN_PLUGIN_REF_COUNT
  means: The reference count with which the plugin for GPU-initiated networking starts.
  default: '0'
  undocumented: true

- name: NCCL_GIN_PROXY_NTHREADS
  undocumented: true

- name: NCCL_GIN_PROXY_POLL_BATCH
  means: How many requests GIN's proxy thread takes from a GPU's queue at a time.
  default: '32'
  undocumented: true

- name: NCCL_GIN_PROXY_QUEUE_SIZE
  means: The size of the queue from the GPU to the CPU proxy of GPU-initiated networking.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_GIN_SIGNAL_POOL_SIZE
  means: How many signals GPU-initiated networking set aside.
  default: '524288'

- name: NCCL_GIN_TYPE
  means: Forces one back end of GPU-initiated networking, by its number.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_GRAPH
  means: Gave NCCL its rings by hand, instead of the search.
  default: unset

- name: NCCL_GRAPH_DUMP_FILE
  means: Writes the rings and trees that NCCL's search found to this XML file.
  harmless: true
  default: unset
  undocumented: true

- name: NCCL_GRAPH_DUMP_FILE_RANK
  means: Which rank writes NCCL_GRAPH_DUMP_FILE.
  harmless: true
  default: '0'
  undocumented: true

- name: NCCL_GRAPH_FILE
  means: Loads rings and trees from this XML file instead of searching for them.
  risk: A file that was made for another kind of node slows the job or stops its start-up.
  default: unset
  undocumented: true

- name: NCCL_GRAPH_HELPER_DISABLE
  means: 1 turned off a helper thread for CUDA graphs. Recent releases declare it and do not use it.
  default: '0'
  undocumented: true

- name: NCCL_GRAPH_MIXING_SUPPORT
  means: Whether calls from CUDA graphs may be outstanding together with other calls. 0 saves a little time.
  default: 1, unless the program chooses
  risk: With 0, a program that mixes them can hang.
  risky: 'off'

- name: NCCL_GRAPH_REGISTER
  means: Whether NCCL registers the buffers of calls that a CUDA graph captures.
  default: '1'

- name: NCCL_GRAPH_STREAM_ORDERING
  means: 0 stops NCCL from serialising its kernels while a CUDA graph is captured.
  risk: With 0, the program must order them itself.
  risky: 'off'
  default: the program's choice, or else NCCL's

- name: NCCL_GROUP_CUDA_STREAM
  means: Chose an internal stream for grouped launches. Recent releases declare it and do not use it.
  default: '0'
  undocumented: true

- name: NCCL_HIER_CE_COLL_AG_RAIL_RING_ENABLE
  undocumented: true

- name: NCCL_HIER_CE_COLL_NUM_CTX
  means: How many contexts the hierarchical copy-engine collectives use, up to those that NCCL_NUM_RMA_INT_CTX provides.
  undocumented: true

- name: NCCL_HOSTID
  means: Replaces the host name and boot id by which NCCL tells which ranks share a node.
  risk: If it differs within a node, those ranks talk over the network. If two nodes share it, their ranks try shared memory and fail.
  default: unset
  undocumented: true

- name: NCCL_IBVERBS_LIB
  means: The verbs library to load before trying libibverbs.so.
  default: unset
  undocumented: true

- name: NCCL_IB_ADAPTIVE_ROUTING
  means: Whether NCCL sends data in a way that adaptive routing can spread. NCCL_IB_SL must name a level that has it.
  default: on for InfiniBand, off for RoCE

- name: NCCL_IB_ADDR_FAMILY
  means: The address family of the RoCE GID that NCCL picks, when NCCL_IB_GID_INDEX is unset.
  default: AF_INET
  valid: '^AF_INET6?$'
  takes: AF_INET or AF_INET6
  causes: [rdma.wrong-gid]

- name: NCCL_IB_ADDR_RANGE
  means: The subnet, in CIDR form, in which the RoCE GID that NCCL picks must lie.
  risk: A range that holds none of a port's addresses leaves it with the wrong GID.
  causes: [rdma.wrong-gid]
  default: unset

- name: NCCL_IB_AR_THRESHOLD
  means: The size in bytes above which data is sent apart from its completion, so that adaptive routing can spread it.
  default: '8192'

- name: NCCL_IB_CUDA_SUPPORT
  means: Forced GPUDirect RDMA on or off. NCCL_NET_GDR_LEVEL replaces it.
  default: chosen by NCCL

- name: NCCL_IB_DATA_DIRECT
  means: Whether NCCL uses the direct path to GPU memory that some adapters have (Data Direct).
  default: '1'
  undocumented: true

- name: NCCL_IB_DEVICE_PCI_ORDER
  means: Whether NCCL sorts RDMA devices by their place in the PCI tree, so that nodes number them alike.
  default: '1'
  undocumented: true

- name: NCCL_IB_DISABLE
  means: 1 keeps NCCL from its InfiniBand and RoCE transport, so that data between nodes goes over TCP.
  risk: TCP is many times slower. It is a test or a stopgap, and is often left behind in a script.
  risky: 'on'
  causes: [rdma.disabled]
  default: '0'

- name: NCCL_IB_ECE_ENABLE
  means: Whether queue pairs agree on features such as congestion control as they connect (ECE).
  default: '1'

- name: NCCL_IB_EVENT_BASED_LB
  undocumented: true

- name: NCCL_IB_EVENT_BASED_LB_REMOTE
  undocumented: true

- name: NCCL_IB_FIFO_TC
  means: The traffic class of NCCL's short control messages.
  default: that of NCCL_IB_TC

- name: NCCL_IB_GDR_LEVEL
  means: The earlier name of NCCL_NET_GDR_LEVEL.
  default: chosen by NCCL

- name: NCCL_IB_GID_INDEX
  means: Forces the entry of a RoCE port's GID table that NCCL sends from.
  default: picked by NCCL from 2.21, and 0 before
  risk: The right index differs between nodes and in pods, and a wrong one ends in status 12. From 2.21, leave it unset.
  causes: [rdma.wrong-gid]

- name: NCCL_IB_HCA
  means: Lists the RDMA devices that NCCL may use, as NAME[:PORT]. Names are prefixes; a leading = makes them exact, and a leading ^ excludes.
  default: every active port
  risk: mlx5_1 also matches mlx5_10. A list that matches nothing makes NCCL fall back to TCP without a warning.
  causes: [rdma.wrong-device]

- name: NCCL_IB_MERGE_NICS
  means: Whether NCCL treats the ports of one adapter as a single device.
  default: '1'

- name: NCCL_IB_MERGE_VFS
  means: Whether NCCL takes an adapter's virtual functions for the same PCI device.
  default: '1'
  undocumented: true

- name: NCCL_IB_MQP_RETRY_ALL
  means: 1 retries ibv_modify_qp after any error, and not only after a timeout.
  default: '0'
  undocumented: true

- name: NCCL_IB_MQP_RETRY_CNT
  means: How often ibv_modify_qp is retried.
  default: '34'
  undocumented: true

- name: NCCL_IB_MQP_RETRY_SLEEP_MSEC
  means: The base of the pause between retries of ibv_modify_qp, in milliseconds.
  default: '100'
  undocumented: true

- name: NCCL_IB_OOO_RQ
  means: 1 lets a queue pair use its receive requests out of order.
  default: '0'

- name: NCCL_IB_PCI_RELAXED_ORDERING
  means: 'Whether RDMA uses PCIe relaxed ordering: 0 never, 1 always, 2 where it is available.'
  risk: 0 can cost much bandwidth, above all in a virtual machine.
  risky: 'off'
  valid: '^[012]$'
  takes: 0, 1 or 2
  default: '2'

- name: NCCL_IB_PKEY
  means: The index, in the port's table, of the InfiniBand partition key to use.
  risk: Ranks in different partitions cannot reach each other.
  default: '0'
  undocumented: true

- name: NCCL_IB_PKEY_VALUE
  means: The InfiniBand partition key to use, by its value. It overrides the index in NCCL_IB_PKEY.
  undocumented: true

- name: NCCL_IB_PREPOST_RECEIVE_WORK_REQUESTS
  means: Whether receive requests are posted ahead of need.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_IB_QPS_PER_CONNECTION
  means: How many queue pairs each connection has. More of them spread its traffic over more paths of the fabric.
  risk: Many of them add latency. All ranks need the same value.
  default: '1'

- name: NCCL_IB_QUERY_PORT_SPEED
  means: Whether NCCL asks for a port's speed with ibv_query_port_speed, where the library has it.
  default: '1'
  undocumented: true

- name: NCCL_IB_RAIL_POLICY
  undocumented: true

- name: NCCL_IB_RECEIVER_SIDE_MATCHING_SCHEME
  means: 'How a receiver matches completions to its requests: by index or by id.'
  default: by index
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_FAILOVER
  means: 1 moves a connection's traffic to its other ports when one fails.
  default: '0'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_FAILOVER_MAX_ATTEMPTS
  means: In a port's failover, how often a failed send is probed before NCCL gives up.
  default: '1'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_FAILOVER_PROBE_DELAY
  means: In a port's failover, the milliseconds before a failed send is probed.
  default: '10'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_RECOVERY
  means: 1 starts a thread that tries to bring a failed port back into use.
  default: '0'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_RECOVERY_ACK_TIMEOUT
  means: In a port's recovery, the milliseconds to wait for the peer's acknowledgement.
  default: '5000'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_RECOVERY_ALIVE_MSG_BATCH_INTERVAL
  means: In a port's recovery, the milliseconds between batches of test messages.
  default: '500'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_RECOVERY_ALIVE_MSG_BATCH_SIZE
  means: In a port's recovery, the size of a batch of test messages.
  default: '5'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_RECOVERY_ALIVE_MSG_SEQUENCE_SIZE
  means: In a port's recovery, the length of a sequence of test messages.
  default: '5'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_RECOVERY_ALIVE_MSG_TIMEOUT
  means: In a port's recovery, the milliseconds to wait for test messages.
  default: '4000'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_RECOVERY_ATTEMPTS_MAX
  means: How many attempts at a port's recovery may fail before NCCL gives the port up.
  default: '5'
  undocumented: true

- name: NCCL_IB_RESILIENCY_PORT_RECOVERY_START_DELAY
  means: The milliseconds before a port's recovery begins.
  default: '200'
  undocumented: true

- name: NCCL_IB_RETRY_CNT
  means: How often an adapter sends an unanswered packet again before it reports status 12.
  risk: Fewer retries let a brief loss end the job. The field holds no more than 7.
  risky: '^[0-6]$'
  valid: '^[0-7]$'
  takes: 0 to 7
  causes: [rdma.retry-exceeded]
  default: '7'

- name: NCCL_IB_RETURN_ASYNC_EVENTS
  means: Whether a fatal event of an adapter stops the communicator with an error.
  risk: With 0, the job hangs instead of failing.
  risky: 'off'
  default: '1'

- name: NCCL_IB_ROCE_VERSION_NUM
  means: The RoCE version of the GID that NCCL picks, when NCCL_IB_GID_INDEX is unset.
  risk: RoCE v1 cannot cross a router.
  risky: '^1$'
  valid: '^[12]$'
  takes: 1 or 2
  causes: [rdma.wrong-gid]
  default: '2'

- name: NCCL_IB_ROUTABLE_FLID_GID_INDEX
  means: The GID entry in which NCCL looks for an address that is routable between InfiniBand subnets.
  default: '1'
  undocumented: true

- name: NCCL_IB_SL
  means: The InfiniBand service level of NCCL's traffic.
  default: '0'
  risk: It must be a level that the fabric has been set up for.
  risky: 'on'

- name: NCCL_IB_SORT_MERGE_NICS
  undocumented: true

- name: NCCL_IB_SPLIT_DATA_ON_QPS
  means: With several queue pairs, 1 splits each message over them all, and 0 takes them in turn.
  default: '0'

- name: NCCL_IB_SUBNET_AWARE_ROUTING
  means: 1 has NCCL choose a local port that is in the same subnet as the peer's.
  default: '0'
  undocumented: true

- name: NCCL_IB_SUBNET_PREFIX_LEN
  means: The prefix length by which NCCL_IB_SUBNET_AWARE_ROUTING compares addresses.
  default: '24'
  undocumented: true

- name: NCCL_IB_TC
  means: The traffic class of NCCL's RDMA packets. On RoCE it is the DSCP value times 4, plus the ECN bits.
  default: '0'
  risk: It must map to the priority that the network team has made lossless, or packets are dropped under load.
  causes: [rdma.congestion]

- name: NCCL_IB_TIMEOUT
  means: 'How long an adapter waits for an acknowledgement: 4.096 µs times 2 to this power, for each of NCCL_IB_RETRY_CNT retries. 20 gives about 30 s in all.'
  default: 20; it was 18 from 2.14 to 2.22, and 14 before
  risk: Below 18, brief congestion ends a job with status 12. From 24, a dead link looks like a hang for many minutes, and 0 waits for ever.
  risky: '^(\d|1[0-7]|2[4-9]|[3-9]\d)$'
  valid: '^([12]?\d|3[01])$'
  takes: 0 to 31
  causes: [rdma.retry-exceeded]

- name: NCCL_IB_USE_INLINE
  means: 1 puts small control messages inside the work request itself.
  default: '0'
  undocumented: true

- name: NCCL_IB_WARN_RAIL_LOCAL
  means: 1 logs a line when the two ends of a connection have different physical devices.
  harmless: true
  default: '0'
  undocumented: true

- name: NCCL_IB_WQE_LATENCY_REPORT
  undocumented: true

- name: NCCL_IB_WQE_LATENCY_THRESHOLD_NS
  undocumented: true

- name: NCCL_IGNORE_COLLNET_MISMATCH
  means: 1 lets start-up go on when ranks have different numbers of CollNet devices.
  default: '0'

- name: NCCL_IGNORE_CPU_AFFINITY
  means: 1 has NCCL place its threads by the GPU's affinity alone, whatever CPUs the job was bound to.
  causes: [host.cpu-affinity]
  default: '0'

- name: NCCL_IGNORE_DISABLED_P2P
  means: 1 lets start-up go on when P2P is off between GPUs that NVLink joins, and 2 skips the check.
  risk: It hides a fault of the hardware or the driver.
  risky: 'on'
  causes: [gpu.p2p-off]
  default: '0'
  undocumented: true

- name: NCCL_IGNORE_NET_MISMATCH
  means: 0 makes start-up fail when ranks have different numbers of NICs, which catches a node that has lost one.
  default: '1'

- name: NCCL_IPC_USE_ABSTRACT_SOCKET
  means: Whether the ranks of a node pass memory handles over abstract Unix sockets, which do not cross network namespaces.
  default: '1'

- name: NCCL_L1_SHARED_MEMORY_CARVEOUT
  means: The share of the L1 cache that NCCL's kernels ask to have as shared memory.
  default: '0'
  undocumented: true

- name: NCCL_LAUNCH_MODE
  means: 'How a process with several GPUs launches NCCL''s kernels: PARALLEL or GROUP. It is deprecated.'
  default: PARALLEL

- name: NCCL_LAUNCH_ORDER_IMPLICIT
  means: 1 runs the operations of different communicators on a GPU in the order of their calls, so that they cannot deadlock if all ranks call in the same order.
  default: '0'

- name: NCCL_LAUNCH_RACE_FATAL
  means: Whether it is an error when two threads race to launch on one GPU, which would defeat NCCL_LAUNCH_ORDER_IMPLICIT.
  default: '1'

- name: NCCL_LEGACY_CUDA_REGISTER
  means: 1 lets NCCL register buffers that came from cudaMalloc.
  risk: Registering them can synchronise the GPU, and so hang the job.
  risky: 'on'
  default: '0'

- name: NCCL_LL128_BUFFSIZE
  means: The buffer of each connection for the LL128 protocol, in bytes.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_LL128_C2C
  means: Whether the LL128 protocol may be used on paths that cross a chip-to-chip link.
  default: '1'
  undocumented: true

- name: NCCL_LL128_NTHREADS
  means: The threads in each block for the LL128 protocol.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_LL_BUFFSIZE
  means: The buffer of each connection for the LL protocol, in bytes.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_LL_THRESHOLD
  means: The size below which NCCL used its low-latency protocol.
  default: chosen by NCCL

- name: NCCL_LOCAL_REGISTER
  means: Whether ncclCommRegister really registers a buffer.
  default: '1'

- name: NCCL_LSA_TEAM_SIZE
  means: Overrides how many neighbouring ranks the device API takes to reach each other's memory directly.
  default: '0'
  undocumented: true

- name: NCCL_MAX_CTAS
  means: The most thread blocks, and so channels, that NCCL may use.
  risk: Few of them leave rails and NVLink idle.
  risky: '^([1-9]|1[0-5])$'
  causes: [collective.forced-algorithm]
  default: the program's choice, or else NCCL's

- name: NCCL_MAX_NCHANNELS
  means: The most channels that NCCL may use. Each takes a thread block. NCCL_MAX_CTAS replaces it.
  risk: Few of them leave rails and NVLink idle.
  risky: '^([1-9]|1[0-5])$'
  causes: [collective.forced-algorithm]
  default: chosen by NCCL

- name: NCCL_MAX_NRINGS
  means: The earlier name of NCCL_MAX_NCHANNELS, which is still read.
  risk: Few channels leave rails and NVLink idle.
  risky: '^([1-9]|1[0-5])$'
  causes: [collective.forced-algorithm]
  default: chosen by NCCL

- name: NCCL_MAX_P2P_NCHANNELS
  means: The most channels for sends and receives.
  default: '64'
  undocumented: true

- name: NCCL_MEM_SYNC_DOMAIN
  means: The memory sync domain of NCCL's kernels on Hopper and later, which keeps them from delaying compute kernels.
  default: '1'

- name: NCCL_MIN_CTAS
  means: The fewest thread blocks, and so channels, that NCCL uses.
  risk: More of them take multiprocessors and memory from the model.
  default: the program's choice, or else NCCL's

- name: NCCL_MIN_NCHANNELS
  means: The fewest channels that NCCL uses. NCCL_MIN_CTAS replaces it.
  risk: More of them take multiprocessors and memory from the model.
  default: chosen by NCCL

- name: NCCL_MIN_NRINGS
  means: The earlier name of NCCL_MIN_NCHANNELS, which is still read.
  default: chosen by NCCL

- name: NCCL_MIN_P2P_NCHANNELS
  means: The fewest channels for sends and receives.
  default: '1'
  undocumented: true

- name: NCCL_MLOPART_RDMA_ENABLE
  means: 1 lets buffers on a partition of a GPU (MLOPart) be registered for RDMA.
  default: '0'
  undocumented: true

- name: NCCL_MNNVL
  means: The earlier name of NCCL_MNNVL_ENABLE.
  default: chosen by NCCL

- name: NCCL_MNNVL_CLIQUE_ID
  means: Overrides the clique that Fabric Manager gave a GPU, to divide a multi-node NVLink domain.
  default: Fabric Manager's

- name: NCCL_MNNVL_CROSS_CLIQUE
  means: 1 allows P2P between the cliques of one multi-node NVLink domain.
  default: '0'
  undocumented: true

- name: NCCL_MNNVL_ENABLE
  means: 'Whether NCCL uses NVLink between nodes: 0 never, 1 always, 2 where it is available.'
  risk: On an NVL rack, 0 sends traffic between nodes over the much slower network.
  risky: 'off'
  causes: [gpu.imex]
  default: '2'

- name: NCCL_MNNVL_RAIL_PER_HOST
  means: 1 has the graph search match rails host by host in a multi-node NVLink domain.
  default: '0'
  undocumented: true

- name: NCCL_MNNVL_SCATTER_NETS_ENABLE
  means: Whether channels are spread over the NICs of different GPUs first, in a multi-node NVLink domain.
  default: '1'
  undocumented: true

- name: NCCL_MNNVL_UUID
  means: Overrides the id of the multi-node NVLink domain.
  default: Fabric Manager's

- name: NCCL_MULTI_RANK_GPU_ENABLE
  means: 1 lets several ranks share a GPU. It is experimental.
  risk: It hides the usual mistake of ranks that never chose their own GPU.
  risky: 'on'
  causes: [launch.duplicate-gpu]
  default: '0'

- name: NCCL_MULTI_SEGMENT_REGISTER
  means: Whether NCCL registers a buffer that spans several physical allocations.
  default: '1'
  undocumented: true

- name: NCCL_NCCL_ALLOC_P2P_NET_LL_BUFFERS
  means: NCCL_ALLOC_P2P_NET_LL_BUFFERS, as a few releases spelt it.
  default: '0'

- name: NCCL_NCHANNELS_PER_NET_PEER
  means: How many channels carry sends and receives to each peer on another node.
  default: the program's choice, or else NCCL's
  undocumented: true

- name: NCCL_NET
  means: 'Forces a network by its name: IB, Socket or a plugin''s. Start-up then fails instead of falling back, so NCCL_NET=IB is a good guard.'
  default: a plugin, else IB, else Socket
  risk: Socket sends all data between nodes over TCP.
  risky: '(?i)^socket$'
  causes: [rdma.disabled, net.plugin]

- name: NCCL_NETDEVS_POLICY
  means: 'How NICs are given to GPUs: AUTO, ALL or MAX:N.'
  default: AUTO

- name: NCCL_NET_DISABLE_INTRA
  means: 1 keeps GPUs of one node from talking through the network, even where that would be faster.
  default: '0'
  undocumented: true

- name: NCCL_NET_FORCE_FLUSH
  means: 1 flushes data received by GPUDirect RDMA even on GPUs that do not need it.
  default: '0'
  undocumented: true

- name: NCCL_NET_FORCE_MERGE
  means: Lists the NICs to merge into one device, by name.
  default: unset
  undocumented: true

- name: NCCL_NET_GDR_C2C
  means: Whether GPUDirect RDMA is used with a NIC on a CPU that has a chip-to-chip link to the GPU.
  default: '1'

- name: NCCL_NET_GDR_LEVEL
  means: The greatest distance between a GPU and a NIC at which GPUDirect RDMA is used, from LOC (never) to SYS (always).
  default: PXB
  risk: LOC copies all data through host memory. PHB and SYS send it through the CPU, which can be slower than the copy.
  risky: '^(LOC|PHB|SYS|[03-9])$'
  causes: [rdma.gpudirect-off]

- name: NCCL_NET_GDR_MLOPART
  means: 1 allows GPUDirect RDMA for a partition of a GPU (MLOPart).
  default: '0'
  undocumented: true

- name: NCCL_NET_GDR_READ
  means: Whether GPUDirect RDMA is used for sending too.
  default: on with NVLink, and from Ampere on
  risk: 0 copies all that is sent through host memory.
  risky: 'off'
  causes: [rdma.gpudirect-off]

- name: NCCL_NET_MERGE_LEVEL
  means: The greatest distance at which NICs are merged into one device.
  default: PORT
  undocumented: true

- name: NCCL_NET_MERGE_POLICY
  means: Narrows which NICs are merged into one device, beyond their distance.
  default: unset

- name: NCCL_NET_OPTIONAL_RECV_COMPLETION
  means: Lets the network skip receive completions for the LL and LL128 protocols, which do not need them.
  default: '1'
  undocumented: true

- name: NCCL_NET_OVERHEAD
  means: The cost of posting a network transfer that NCCL's tuning model assumes, in nanoseconds.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_NET_PLUGIN
  means: Names the network plugin, as a library or as the suffix in libnccl-net-SUFFIX.so. "none" loads no plugin.
  default: libnccl-net.so, if there is one
  risk: If the plugin does not load, NCCL falls back without a warning. On EFA that means TCP.
  causes: [net.plugin]

- name: NCCL_NET_PLUGIN_REF_COUNT
  means: The reference count with which a network plugin starts. Above 0, it is never unloaded.
  default: '0'
  undocumented: true

- name: NCCL_NET_SHARED_BUFFERS
  means: Whether sends and receives between nodes share one pool of buffers, instead of having some for each peer.
  default: '1'

- name: NCCL_NET_SHARED_COMMS
  means: Whether traffic that another GPU forwards (PXN) shares its connections.
  default: '1'

- name: NCCL_NO_CACHE
  means: Lists the variables that NCCL reads anew each time, instead of once.
  default: unset
  undocumented: true

- name: NCCL_NSOCKS_PERTHREAD
  means: How many sockets each helper thread of the TCP transport opens. More can help where one stream is limited.
  default: 1, or more on some clouds
  risk: Times NCCL_SOCKET_NTHREADS, it may not exceed 64.

- name: NCCL_NTHREADS
  means: The CUDA threads in each of NCCL's blocks.
  default: chosen by NCCL

- name: NCCL_NUM_RMA_CTX
  means: How many contexts a communicator has for one-sided operations (RMA).
  default: the program's choice, or else NCCL's
  undocumented: true

- name: NCCL_NUM_RMA_INT_CTX
  undocumented: true

- name: NCCL_NVB_DISABLE
  means: 1 stops traffic within a node from going over NVLink through a third GPU.
  default: '0'

- name: NCCL_NVB_PRECONNECT
  means: Whether paths through a third GPU are connected during start-up.
  default: '1'
  undocumented: true

- name: NCCL_NVLINK_UTIL_CENTRIC_SCHED_ENABLE
  means: 1 asks CUDA to schedule NCCL's blocks so as to use NVLink evenly.
  default: the program's choice, or else NCCL's
  undocumented: true

- name: NCCL_NVLSTREE_MAX_CHUNKSIZE
  means: The largest chunk of the NVLSTree algorithm, in bytes.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_NVLS_CHUNKSIZE
  means: The chunk size of the NVLS algorithm, in bytes.
  default: '131072'
  undocumented: true

- name: NCCL_NVLS_ENABLE
  means: Whether NVSwitches do the reducing (NVLink SHARP), on Hopper and later. 0 turns it off; 1 and 2 use it where it is available.
  risk: 0 gets round a fault of Fabric Manager, and slows a large all-reduce.
  risky: 'off'
  valid: '^[012]$'
  takes: 0, 1 or 2
  causes: [collective.forced-algorithm, gpu.fabric-manager]
  default: '2'

- name: NCCL_NVLS_NCHANNELS
  means: How many channels the NVLS algorithm uses.
  default: the program's choice, or else NCCL's
  undocumented: true

- name: NCCL_NVLS_UB_SIZE
  undocumented: true

- name: NCCL_NVTX_DISABLE
  means: 1 stops NCCL from marking its calls for profilers.
  harmless: true
  default: '0'
  undocumented: true

- name: NCCL_OOB_NET_ENABLE
  means: 1 runs the bootstrap ring over the data network instead of TCP.
  default: '0'

- name: NCCL_OOB_NET_IFNAME
  means: Which devices carry the bootstrap ring under NCCL_OOB_NET_ENABLE.
  default: unset

- name: NCCL_P2P_DIRECT_DISABLE
  means: 1 keeps GPUs of one process from reading each other's user buffers directly.
  default: '0'

- name: NCCL_P2P_DISABLE
  means: 1 stops GPUs from talking directly over NVLink or PCIe, so that they go through host memory.
  default: '0'
  risk: It is a good test for ACS and IOMMU faults, and very slow on a node with NVLink.
  risky: '^1$'
  valid: '^[01]$'
  takes: 0 or 1
  causes: [gpu.p2p-off]

- name: NCCL_P2P_EPOCH_ENABLE
  means: Whether sends and receives of different groups are kept in separate batches.
  default: '1'
  undocumented: true

- name: NCCL_P2P_LEVEL
  means: The greatest distance between two GPUs at which they talk directly, from LOC (never) to SYS (always).
  default: PXB, or SYS on some AMD nodes
  risk: LOC turns NVLink off too. PHB and SYS send peer traffic through the CPU, where an IOMMU can block it.
  risky: '^(LOC|PHB|SYS|[03-9])$'
  causes: [gpu.p2p-off, pcie.p2p-broken]

- name: NCCL_P2P_LL_THRESHOLD
  means: The largest send or receive that uses the LL protocol, in bytes.
  default: '16384'

- name: NCCL_P2P_MAX_PEERS
  means: The most peers that a rank is expected to send to and receive from at once, by which channels are shared out.
  default: the program's choice, or else NCCL's
  undocumented: true

- name: NCCL_P2P_NET_CHUNKSIZE
  means: The chunk size of sends and receives over the network, in bytes.
  default: '131072'

- name: NCCL_P2P_NVL_CHUNKSIZE
  means: The chunk size of sends and receives over NVLink, in bytes.
  default: '524288'
  undocumented: true

- name: NCCL_P2P_PCI_CHUNKSIZE
  means: The chunk size of sends and receives over PCIe, in bytes.
  default: '131072'
  undocumented: true

- name: NCCL_P2P_PER_CHANNEL_NET_BW
  means: The GB/s that one channel is taken to carry, from which NCCL counts the channels for each network peer.
  default: '14'
  undocumented: true

- name: NCCL_P2P_PER_CHANNEL_REG_NET_BW
  undocumented: true

- name: NCCL_P2P_PXN_LEVEL
  means: 'When sends and receives go through another GPU''s NIC: 0 never, 1 when the peer''s rail is not near, 2 always.'
  default: '2'

- name: NCCL_P2P_READ_ENABLE
  means: 1 has GPUs read from their peers, and 0 has them write.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_P2P_SCHEDULE_GROUP_SIZE
  means: How many ranks form a group in the schedule of sends and receives between nodes.
  default: '8'
  undocumented: true

- name: NCCL_P2P_USE_CUDA_MEMCPY
  means: 1 moves P2P data with the GPU's copy engines instead of NCCL's kernels.
  default: '0'
  undocumented: true

- name: NCCL_PARAM_DUMP_ALL
  means: Has NCCL include its private parameters when it lists them.
  harmless: true
  default: 'false'
  undocumented: true

- name: NCCL_PAT_ENABLE
  means: 'Whether all-gather and reduce-scatter may use the PAT algorithm: 0 never, 1 always, 2 where it suits.'
  default: '2'
  undocumented: true

- name: NCCL_PROFILER_PLUGIN
  means: Names a profiler plugin.
  default: unset

- name: NCCL_PROGRESS_APPENDOP_FREQ
  means: After how many rounds of progress the proxy thread takes on new operations.
  default: '8'
  undocumented: true

- name: NCCL_PROGRESS_COUNTERS
  undocumented: true

- name: NCCL_PROGRESS_COUNTER_MONITOR_POLL_MS
  undocumented: true

- name: NCCL_PROGRESS_COUNTER_MONITOR_STALE_MS
  undocumented: true

- name: NCCL_PROGRESS_COUNTER_MONITOR_STALE_WARN_SEC
  undocumented: true

- name: NCCL_PROTO
  means: Limits the protocols that NCCL may choose from. A leading ^ excludes those listed.
  default: all that the hardware allows
  risk: LL alone halves the bandwidth. LL128 can corrupt data on hardware for which NCCL does not enable it itself.
  causes: [collective.forced-algorithm]

- name: NCCL_PROXY_APPEND_BATCH_SIZE
  means: How many new operations the proxy thread takes on at once.
  default: '16'
  undocumented: true

- name: NCCL_PROXY_CPUSET
  means: The CPUs on which NCCL's proxy threads run.
  default: unset
  undocumented: true

- name: NCCL_PROXY_DUMP_SIGNAL
  means: The number of a signal on which the proxy thread prints its state.
  default: none
  undocumented: true

- name: NCCL_PROXY_PROFILE
  means: A file for a trace of the proxy thread, in builds with profiling.
  default: unset

- name: NCCL_PXN_C2C
  means: Whether a GPU may send through a peer whose NIC lies behind a chip-to-chip link.
  default: '1'

- name: NCCL_PXN_DISABLE
  means: 1 stops a GPU from sending over NVLink through another GPU's NIC.
  risk: Without PXN more traffic crosses rails, which is slower, or fails where they are not joined.
  risky: 'on'
  causes: [rdma.cross-rail]
  default: '0'

- name: NCCL_RAS_ADDR
  means: Where NCCL listens for status queries. Jobs that share a node should each have their own port.
  default: localhost:28028
  risk: An address other than loopback lets other machines ask too.

- name: NCCL_RAS_ENABLE
  means: Whether NCCL runs RAS, which tells on request which rank is missing or behind.
  risk: With 0, neither ncclras nor unstick can ask a hung job.
  risky: 'off'
  default: '1'

- name: NCCL_RAS_TIMEOUT_FACTOR
  means: Multiplies all of RAS's timeouts, for a job that runs slowly under a debugger.
  harmless: true
  default: '1'

- name: NCCL_REPORT_CONNECT_PROGRESS
  means: 1 has rank 0 print how far transport set-up has come.
  harmless: true
  default: '0'
  undocumented: true

- name: NCCL_RINGS
  means: Gave NCCL its rings by hand, as lists of ranks.
  default: unset

- name: NCCL_RMA_DISABLE
  means: 1 turns off the proxy for one-sided operations (RMA) between nodes.
  default: '0'
  undocumented: true

- name: NCCL_RMA_EAGER_INIT
  means: 1 sets up one-sided operations as the communicator is made, and not with its first symmetric window.
  undocumented: true

- name: NCCL_RMA_IB_WR_BATCHSIZE
  undocumented: true

- name: NCCL_RMA_MULTI_CTX_THRESHOLD
  undocumented: true

- name: NCCL_RMA_PLUGIN
  means: Names the plugin for one-sided operations (RMA).
  default: unset
  undocumented: true

- name: NCCL_RMA_PLUGIN_REF_COUNT
  means: The reference count with which the plugin for one-sided operations starts.
  default: '0'
  undocumented: true

- name: NCCL_RMA_PROXY_DUMP_SIGNAL
  means: The number of a signal on which the proxy for one-sided operations prints its state.
  default: none
  undocumented: true

- name: NCCL_RMA_PROXY_QUEUE_SIZE
  means: The size of the proxy's queue for one-sided operations.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_RUNTIME_CONNECT
  means: 1 connects peers at the first use of each algorithm. 0 does so during start-up, which shows network faults earlier and takes more memory.
  harmless: true
  default: '1'

- name: NCCL_RUN_DIAGNOSTICS
  undocumented: true

- name: NCCL_RUN_RAS_DIAGNOSTICS
  undocumented: true

- name: NCCL_SET_CPU_STACK_SIZE
  means: Whether NCCL raises the stack size of its threads where the default is too small.
  default: '1'
  undocumented: true

- name: NCCL_SET_STACK_SIZE
  means: 1 sets the CUDA stack size to the most that any NCCL kernel needs, so that CUDA need not change it later, which can hang.
  default: '0'

- name: NCCL_SET_THREAD_NAME
  means: 1 names NCCL's threads, so that top and gdb show what each is.
  default: '0'
  harmless: true

- name: NCCL_SHADOW_MEMPOOL_MAX_SIZE
  means: The limit, in bytes, of the GPU memory pool for objects that NCCL mirrors on the host.
  default: '1073741824'
  undocumented: true

- name: NCCL_SHARED_BUFF_COUNT
  means: How many slots the proxy's shared buffers had.
  default: chosen by NCCL

- name: NCCL_SHM_DISABLE
  means: 1 stops ranks of a node from talking through shared host memory. Those without P2P then use the network.
  risk: It gets round a small /dev/shm, and is slow between GPUs that lack P2P.
  risky: 'on'
  causes: [host.shm]
  default: '0'

- name: NCCL_SHM_LOCALITY
  means: 'Which side holds a shared memory buffer: 1 the sender, 2 the receiver.'
  default: '2'
  undocumented: true

- name: NCCL_SHM_MEMCPY_MODE
  means: Which side made the copy under NCCL_SHM_USE_CUDA_MEMCPY.
  default: the sender

- name: NCCL_SHM_USE_CUDA_MEMCPY
  means: 1 moved shared memory data with the GPU's copy engines.
  default: '0'

- name: NCCL_SINGLE_PROC_MEM_REG_ENABLE
  means: 1 prepares each communicator's calls in a thread of its own, so that one process with several GPUs can register buffers.
  default: '0'
  undocumented: true

- name: NCCL_SOCKET_FAMILY
  means: Has NCCL use only IPv4 (AF_INET) or only IPv6 (AF_INET6) interfaces.
  default: either, with IPv4 first
  risk: Start-up fails if the interface has no address of that family, or hangs if nodes differ.
  causes: [net.address-family]

- name: NCCL_SOCKET_IFNAME
  means: Lists the interfaces for NCCL's TCP connections, which RDMA jobs need too. Names are prefixes; a leading = makes them exact, and a leading ^ excludes. Bootstrap takes the first match in the kernel's order, not the list's.
  default: ib*, or else any but docker* and lo*
  risk: There is no fallback, so it must match on every node, and that interface must reach the others. A list with ^ replaces the default exclusions, so ^docker picks lo.
  causes: [net.wrong-interface, net.no-interface]

- name: NCCL_SOCKET_INLINE
  means: The bytes of data that the TCP transport sends along with a control message.
  default: '128'
  undocumented: true

- name: NCCL_SOCKET_MAGIC
  means: Overrides the number with which the transports' TCP connections greet each other.
  risk: All ranks need the same value.
  default: unset

- name: NCCL_SOCKET_MIN_TASKSIZE
  means: The smallest piece, in bytes, into which the TCP transport splits a message among its sockets.
  default: '65536'
  undocumented: true

- name: NCCL_SOCKET_NTHREADS
  means: How many helper threads each connection of the TCP transport has. More can fill a fast link.
  default: 1, or more on some clouds
  risk: Each takes CPU time. Times NCCL_NSOCKS_PERTHREAD, it may not exceed 64.

- name: NCCL_SOCKET_POLL_TIMEOUT_MSEC
  means: Has a rank sleep in poll for up to this long during bootstrap, instead of spinning.
  harmless: true
  default: '0'

- name: NCCL_SOCKET_RCVBUF
  means: The receive buffer of NCCL's sockets, in bytes.
  default: the kernel's
  undocumented: true

- name: NCCL_SOCKET_RETRY_CNT
  means: How often a connection that is refused, times out or has no route is tried again.
  risk: More retries only delay the error when the address is wrong.
  default: '34'

- name: NCCL_SOCKET_RETRY_SLEEP_MSEC
  means: The pause before the first retry of a connection, in milliseconds. Each later pause is longer by as much.
  default: '100'

- name: NCCL_SOCKET_SNDBUF
  means: The send buffer of NCCL's sockets, in bytes.
  default: the kernel's
  undocumented: true

- name: NCCL_SYM_CE_THRESHOLD
  means: The size above which an all-gather on symmetric memory uses the copy engines, on Blackwell.
  default: '8388608'
  undocumented: true

- name: NCCL_SYM_CTAS
  means: Forces the number of thread blocks of the kernels for symmetric memory.
  default: '0'
  undocumented: true

- name: NCCL_SYM_GIN_KERNELS_ENABLE
  means: Whether kernels for symmetric memory may use GPU-initiated networking.
  default: '1'

- name: NCCL_SYM_KERNEL
  means: Forces one of the kernels for symmetric memory, by name.
  default: unset
  undocumented: true

- name: NCCL_SYM_KERNEL_ID
  means: NCCL only quotes this when no kernel suits a collective. The variable that limits symmetric kernels is NCCL_SYM_KERNEL.
  default: unset
  undocumented: true

- name: NCCL_SYM_NOWIN_ENABLE
  means: 1 lets the kernels for symmetric memory work on buffers that are in no registered window.
  default: '0'
  undocumented: true

- name: NCCL_SYM_REUSE_SYSMEM_HANDLES
  means: 1 reuses the local handle for the parts of a symmetric window that lie in host memory.
  default: '0'
  undocumented: true

- name: NCCL_SYM_RS_GIN_CHUNK_SIZE
  means: The chunk size of a reduce-scatter on symmetric memory over GPU-initiated networking, in bytes.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_SYM_TMA_ENABLE
  means: 1 lets the kernels for symmetric memory use the tensor memory accelerator, on Blackwell.
  default: '0'
  undocumented: true

- name: NCCL_THREAD_THRESHOLD
  means: The work for each thread below which NCCL used fewer threads.
  default: chosen by NCCL

- name: NCCL_THREAD_THRESHOLDS
  means: For each algorithm and protocol, the work for each thread below which NCCL uses fewer threads and channels.
  default: unset
  undocumented: true

- name: NCCL_TOPO_DUMP_FILE
  means: Writes the node's topology, as NCCL sees it, to this XML file. unstick topology draws it.
  harmless: true
  default: unset

- name: NCCL_TOPO_DUMP_FILE_RANK
  means: Which rank writes NCCL_TOPO_DUMP_FILE.
  harmless: true
  default: '0'
  undocumented: true

- name: NCCL_TOPO_FILE
  means: An XML file that describes the node's PCI tree. Cloud machines that hide the real one need it.
  default: /var/run/nvidia-topologyd/virtualTopology.xml, if it is there
  risk: A file that is missing, or is for another kind of node, pairs GPUs with far NICs.
  causes: [pcie.gpu-nic-distance]

- name: NCCL_TOPO_SPLIT_MLOPART
  means: Whether the partitions of a GPU (MLOPart) are separate devices in NCCL's topology.
  default: '1'
  undocumented: true

- name: NCCL_TREE_THRESHOLD
  means: The size below which NCCL used trees instead of rings. NCCL_ALGO replaces it.
  default: chosen by NCCL

- name: NCCL_TUNER_PLUGIN
  means: Names a plugin that chooses algorithms and protocols in NCCL's place.
  default: unset

- name: NCCL_UID_STAGGER_RATE
  means: The calls a second that ranks aim for, together, when they take turns to reach the bootstrap root.
  default: '7000'

- name: NCCL_UID_STAGGER_THRESHOLD
  means: The number of ranks above which they take turns to reach the bootstrap root.
  default: '256'

- name: NCCL_UNPACK_DOUBLE_NCHANNELS
  means: Whether channels are doubled for network plugins whose data the GPU must unpack.
  default: '1'
  undocumented: true

- name: NCCL_WARN_ENABLE_DEBUG_INFO
  means: 1 raises the log level to INFO after the first warning.
  default: '0'
  harmless: true
  undocumented: true

- name: NCCL_WIN_ENABLE
  means: Whether buffers can be registered as windows of symmetric memory.
  default: '1'

- name: NCCL_WIN_STRIDE
  means: The address space that is set aside for each rank's symmetric windows, in bytes.
  default: chosen by NCCL
  undocumented: true

- name: NCCL_WORK_ARGS_BYTES
  means: The most bytes of work that are passed in a kernel's arguments.
  default: as many as the GPU allows
  undocumented: true

- name: NCCL_WORK_FIFO_BYTES
  means: The size of the queue of work from the host to NCCL's kernels. It must be a power of two.
  default: '1048576'
  undocumented: true

- name: NCCL_WORK_FIFO_DEPTH
  means: The length of the queue of work from the host to NCCL's kernels. NCCL_WORK_FIFO_BYTES replaces it.
  default: '65536'
