# The events that an RDMA adapter announces, enum ibv_event_type, with the words that NCCL prints.

- name: IBV_EVENT_CQ_ERR
  codes: [0]
  printed: ["CQ error"]
  means: A completion queue has failed, most often by running over.
  role: cause
  because: Every connection that uses the queue is lost.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_EVENT_QP_FATAL
  codes: [1]
  printed: ["local work queue catastrophic error"]
  means: A queue pair has failed, and cannot report it as a completion.
  role: depends
  because: NCCL takes it as fatal. It is an effect if a completion error came first, here or on the peer.
  check: Find the first completion error that is not status 5, on any rank.
  command: grep -h 'Got completion' LOG | grep -vE '(error |status=|\()5\b' | head

- name: IBV_EVENT_QP_REQ_ERR
  codes: [2]
  printed: ["invalid request local work queue error"]
  means: A peer sent a request that this queue pair refuses. The peer sees status 9.
  role: depends
  because: NCCL takes it as fatal. It is an effect if a completion error came first, here or on the peer.
  check: Find the first completion error that is not status 5, on any rank.
  command: grep -h 'Got completion' LOG | grep -vE '(error |status=|\()5\b' | head

- name: IBV_EVENT_QP_ACCESS_ERR
  codes: [3]
  printed: ["local access violation work queue error"]
  means: A peer tried to reach memory that it may not. The peer sees status 10.
  role: depends
  because: NCCL takes it as fatal. It is an effect if a completion error came first, here or on the peer.
  check: Find the first completion error that is not status 5, on any rank.
  command: grep -h 'Got completion' LOG | grep -vE '(error |status=|\()5\b' | head

- name: IBV_EVENT_COMM_EST
  codes: [4]
  printed: ["communication established"]
  means: A queue pair has received its first packet.
  role: harmless
  because: By itself it stops nothing.

- name: IBV_EVENT_SQ_DRAINED
  codes: [5]
  printed: ["send queue drained"]
  means: A send queue has emptied, as it was asked to.
  role: harmless
  because: By itself it stops nothing.

- name: IBV_EVENT_PATH_MIG
  codes: [6]
  printed: ["path migrated"]
  means: A connection has moved to its alternative path.
  role: harmless
  because: By itself it stops nothing.

- name: IBV_EVENT_PATH_MIG_ERR
  codes: [7]
  printed: ["path migration request error"]
  means: A connection could not move to its alternative path.
  role: depends
  because: It stops nothing by itself. If status 12 follows, the change has cut the job's paths.
  causes: [rdma.retry-exceeded]

- name: IBV_EVENT_DEVICE_FATAL
  codes: [8]
  printed: ["local catastrophic error"]
  means: The adapter itself has failed.
  role: cause
  because: All of its connections are lost, and peers then see status 12.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_EVENT_PORT_ACTIVE
  codes: [9]
  printed: ["port active"]
  means: A port has come up.
  role: harmless
  because: It is good news, but after a port error it shows that the link flapped.

- name: IBV_EVENT_PORT_ERR
  codes: [10]
  printed: ["port error"]
  means: A port has lost its link.
  role: depends
  because: It is the cause if the job uses that port and it stays down until the retries run out. NCCL also hears of ports that it does not use.
  causes: [rdma.port-down, rdma.link-flap]

- name: IBV_EVENT_LID_CHANGE
  codes: [11]
  printed: ["LID change"]
  means: The subnet manager gave the port another address.
  role: depends
  because: It stops nothing by itself. If status 12 follows, the change has cut the job's paths.
  causes: [rdma.retry-exceeded]

- name: IBV_EVENT_PKEY_CHANGE
  codes: [12]
  printed: ["P_Key change"]
  means: The port's table of partitions has changed.
  role: depends
  because: It stops nothing by itself. If status 12 follows, the change has cut the job's paths.
  causes: [rdma.retry-exceeded]

- name: IBV_EVENT_SM_CHANGE
  codes: [13]
  printed: ["SM change"]
  means: Another subnet manager has taken over.
  role: harmless
  because: By itself it stops nothing.

- name: IBV_EVENT_SRQ_ERR
  codes: [14]
  printed: ["SRQ catastrophic error"]
  means: A shared receive queue has failed.
  role: depends
  because: NCCL does not use the feature that this is about, so suspect the adapter's driver or firmware, or another program.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_EVENT_SRQ_LIMIT_REACHED
  codes: [15]
  printed: ["SRQ limit reached"]
  means: A shared receive queue is running low.
  role: harmless
  because: By itself it stops nothing.

- name: IBV_EVENT_QP_LAST_WQE_REACHED
  codes: [16]
  printed: ["last WQE reached"]
  means: A failed or closing queue pair has taken its last request from a shared queue.
  role: harmless
  because: By itself it stops nothing.

- name: IBV_EVENT_CLIENT_REREGISTER
  codes: [17]
  printed: ["client reregistration"]
  means: The subnet manager asks ports to register again, as it does after a restart.
  role: harmless
  because: By itself it stops nothing.

- name: IBV_EVENT_GID_CHANGE
  codes: [18]
  printed: ["GID table change"]
  means: The port's addresses have changed, as they do when an interface or a pod comes or goes.
  role: depends
  because: It stops nothing by itself. If status 12 follows, the change has cut the job's paths.
  causes: [rdma.wrong-gid]

- name: IBV_EVENT_WQ_FATAL
  codes: [19]
  printed: ["WQ fatal"]
  means: A work queue has failed.
  role: depends
  because: NCCL does not use the feature that this is about, so suspect the adapter's driver or firmware, or another program.
  check: Read what the adapter's driver says.
  command: sudo dmesg -T | grep -iE 'mlx5|infiniband' | tail

- name: IBV_EVENT_DEVICE_SPEED_CHANGE
  codes: [20]
  means: The device's speed has changed.
  role: depends
  because: It costs bandwidth if the speed fell.
  causes: [rdma.link-degraded]
