# The status of an RDMA completion, enum ibv_wc_status. Where a signature knows NCCL's line for a status, its causes are used.

- name: IBV_WC_SUCCESS
  codes: [0]
  means: The request was carried out.
  role: harmless
  because: It is no error.

- name: IBV_WC_LOC_LEN_ERR
  codes: [1]
  printed: ["local length error"]
  means: A message did not fit the buffer that was posted for it.
  role: cause
  because: The two ends disagree on a size.

- name: IBV_WC_LOC_QP_OP_ERR
  codes: [2]
  printed: ["local QP operation error"]
  means: The adapter found a request at odds with its queue pair.
  role: cause
  because: It is a fault of the driver, the firmware or the library on this node.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_LOC_EEC_OP_ERR
  codes: [3]
  printed: ["local EE context operation error"]
  means: A request of the reliable datagram transport was inconsistent.
  role: depends
  because: NCCL does not use the feature that this is about, so suspect the adapter's driver or firmware, or another program.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_LOC_PROT_ERR
  codes: [4]
  printed: ["local protection error"]
  means: The adapter could not reach a buffer of its own node.
  role: cause
  because: The node that reports it is at fault, and its peers then see status 11 or 12.

- name: IBV_WC_WR_FLUSH_ERR
  codes: [5]
  printed: ["Work Request Flushed Error"]
  means: The request was thrown away, because its queue pair had failed already.
  role: effect
  because: An earlier error, here or on the peer, broke the connection.
  check: Find the first completion error that is not status 5, on any rank.
  command: grep -h 'Got completion' LOG | grep -vE '(error |status=|\()5\b' | head

- name: IBV_WC_MW_BIND_ERR
  codes: [6]
  printed: ["memory management operation error"]
  means: A memory window could not be bound.
  role: depends
  because: NCCL does not use the feature that this is about, so suspect the adapter's driver or firmware, or another program.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_BAD_RESP_ERR
  codes: [7]
  printed: ["bad response error"]
  means: The peer answered with a packet of a kind that was not expected.
  role: depends
  because: The fault may be in either adapter, or in their firmware.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_LOC_ACCESS_ERR
  codes: [8]
  printed: ["local access error"]
  means: A peer's write was refused by the protection of the buffer here.
  role: depends
  because: The buffer may have been freed as a rank ended. Otherwise its registration is broken.
  causes: [job.rank-crashed, rdma.gpudirect-broken]

- name: IBV_WC_REM_INV_REQ_ERR
  codes: [9]
  printed: ["remote invalid request error"]
  means: The peer refused a request as invalid, most often for its length.
  role: depends
  because: The two ends disagree, so compare their MTUs and settings, and read the peer's log.

- name: IBV_WC_REM_ACCESS_ERR
  codes: [10]
  printed: ["remote access error"]
  means: 'The peer refused access to its buffer: the key is wrong, or the buffer has gone.'
  role: effect
  because: The fault is at the peer, so read its log.

- name: IBV_WC_REM_OP_ERR
  codes: [11]
  printed: ["remote operation error"]
  means: The peer could not carry the request out.
  role: effect
  because: The fault is at the peer, which often reports status 4.

- name: IBV_WC_RETRY_EXC_ERR
  codes: [12]
  printed: ["transport retry counter exceeded"]
  means: A packet was sent again and again, and never acknowledged.
  role: depends
  because: 'At the first collective it is a cause: a wrong GID or adapter, or rails that are not routed. Later, a link has failed, or it is the effect of a peer that died.'

- name: IBV_WC_RNR_RETRY_EXC_ERR
  codes: [13]
  printed: ["RNR retry counter exceeded"]
  means: The peer answered, and never had a buffer ready to receive.
  role: effect
  because: The path works. The peer has stopped posting receives, so see what it is doing.
  causes: [collective.rank-absent]

- name: IBV_WC_LOC_RDD_VIOL_ERR
  codes: [14]
  printed: ["local RDD violation error"]
  means: A reliable datagram domain did not match its queue pair's.
  role: depends
  because: NCCL does not use the feature that this is about, so suspect the adapter's driver or firmware, or another program.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_REM_INV_RD_REQ_ERR
  codes: [15]
  printed: ["remote invalid RD request"]
  means: The peer refused a reliable datagram.
  role: depends
  because: NCCL does not use the feature that this is about, so suspect the adapter's driver or firmware, or another program.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_REM_ABORT_ERR
  codes: [16]
  printed: ["aborted error"]
  means: The peer broke the operation off.
  role: effect
  because: The reason is in the peer's log.
  causes: [job.rank-crashed]

- name: IBV_WC_INV_EECN_ERR
  codes: [17]
  printed: ["invalid EE context number"]
  means: A reliable datagram named a context that does not exist.
  role: depends
  because: NCCL does not use the feature that this is about, so suspect the adapter's driver or firmware, or another program.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_INV_EEC_STATE_ERR
  codes: [18]
  printed: ["invalid EE context state"]
  means: A reliable datagram's context was in the wrong state.
  role: depends
  because: NCCL does not use the feature that this is about, so suspect the adapter's driver or firmware, or another program.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_FATAL_ERR
  codes: [19]
  means: The adapter had a fatal error.
  role: cause
  because: The adapter or its firmware has failed on this node.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_WC_RESP_TIMEOUT_ERR
  codes: [20]
  printed: ["response timeout error"]
  means: A request got no response in time.
  role: depends
  because: It is mostly seen with management packets. The peer, the path or the subnet manager may be at fault.
  check: See whether the ports are active.
  command: ibstat

- name: IBV_WC_GENERAL_ERR
  codes: [21]
  means: An error that no other status covers.
  role: depends
  because: Only the vendor error and the driver's log say more.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail
