# What NCCL's calls return, ncclResult_t. Where a signature knows the printed words, its causes are used.

- name: ncclSuccess
  codes: [0]
  means: The call succeeded.
  role: harmless
  because: It is no error.

- name: ncclUnhandledCudaError
  codes: [1]
  printed: ["unhandled cuda error"]
  means: A CUDA call of NCCL's failed.
  role: effect
  because: It only passes a failure on. The first NCCL WARN line before it gives the reason.
  check: Run again with NCCL's warnings on, and read the first.
  command: export NCCL_DEBUG=WARN

- name: ncclSystemError
  codes: [2]
  printed: ["unhandled system error"]
  means: A socket, shared memory or RDMA call of NCCL's failed.
  role: effect
  because: It only passes a failure on. The first NCCL WARN line before it gives the reason.
  check: Run again with NCCL's warnings on, and read the first.
  command: export NCCL_DEBUG=WARN

- name: ncclInternalError
  codes: [3]
  printed: ["internal error - please report this issue to the NCCL developers"]
  means: One of NCCL's own checks failed. A wrong setting does that more often than a bug.
  role: effect
  because: It only passes a failure on. The first NCCL WARN line before it gives the reason.
  check: Run again with NCCL's warnings on, and read the first.
  command: export NCCL_DEBUG=WARN

- name: ncclInvalidArgument
  codes: [4]
  printed: ["invalid argument (run with NCCL_DEBUG=WARN for details)"]
  means: The program passed NCCL a value that it refuses, such as a null pointer or a rank out of range.
  role: effect
  because: It only passes a failure on. The first NCCL WARN line before it gives the reason.
  check: Run again with NCCL's warnings on, and read the first.
  command: export NCCL_DEBUG=WARN

- name: ncclInvalidUsage
  codes: [5]
  printed: ["invalid usage (run with NCCL_DEBUG=WARN for details)"]
  means: NCCL refuses how it was called or set up, as with two ranks on one GPU.
  role: effect
  because: It only passes a failure on. The first NCCL WARN line before it gives the reason.
  check: Run again with NCCL's warnings on, and read the first.
  command: export NCCL_DEBUG=WARN

- name: ncclRemoteError
  codes: [6]
  printed: ["remote process exited or there was a network error"]
  means: A peer, or the path to it, has gone.
  role: effect
  because: The rank that reports it is a victim. Read that peer's log.

- name: ncclInProgress
  codes: [7]
  printed: ["NCCL operation in progress"]
  means: A call of a non-blocking communicator has not finished yet.
  role: harmless
  because: The program is meant to ask again. If it never ends, a rank is missing.

- name: ncclTimeout
  codes: [8]
  means: An operation did not finish in the time that it was given.
  role: effect
  because: This rank was waiting for another.
  causes: [collective.rank-absent, job.rank-crashed]
