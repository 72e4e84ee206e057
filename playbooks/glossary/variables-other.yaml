# The variables of PyTorch's process groups, and the few others that matter to a stuck job.

- name: TORCH_NCCL_ASYNC_ERROR_HANDLING
  means: 'What PyTorch''s watchdog does on an error or a timeout: 0 nothing, 1 abort the communicator and end the process, 2 only abort it, 3 only end the process.'
  aliases: [NCCL_ASYNC_ERROR_HANDLING]
  default: 3, but torchrun sets 1
  valid: '^[0-3]$'
  takes: 0 to 3
  risk: With 0 or 2 the process stays, so a failed job can hold its GPUs for ever.
  risky: '^[02]$'
  reader: PyTorch

- name: TORCH_NCCL_AVOID_RECORD_STREAMS
  means: Keeps a collective's tensors alive by reference instead of with recordStream, so that their memory is free sooner. Recent releases always do so.
  takes: switch
  harmless: true
  reader: PyTorch

- name: TORCH_NCCL_BCAST_UNIQUEID
  means: Whether NCCL's id is passed to the other ranks through the store.
  takes: switch
  default: '1'
  risk: Without it, NCCL must find its root in another way, such as NCCL_COMM_ID.
  risky: 'off'
  reader: PyTorch

- name: TORCH_NCCL_BLOCKING_WAIT
  means: Has wait() block the CPU until the collective ends or times out.
  aliases: [NCCL_BLOCKING_WAIT]
  takes: switch
  default: '0'
  risk: The CPU can no longer run ahead of the GPU, and the watchdog's own handling of errors is off.
  risky: 'on'
  reader: PyTorch

- name: TORCH_NCCL_COORD_CHECK_MILSEC
  means: How often a rank looks in the store for another's signal to dump, in milliseconds.
  takes: number
  default: '1000'
  reader: PyTorch

- name: TORCH_NCCL_CUDA_EVENT_CACHE
  means: Reuses CUDA events, since destroying one can block the watchdog.
  takes: switch
  reader: PyTorch

- name: TORCH_NCCL_DEBUG_INFO_PIPE_FILE
  means: The prefix of a named pipe for each rank. A write to PREFIX<rank>.pipe dumps the flight recorder, and the job runs on.
  default: unset
  harmless: true
  reader: PyTorch

- name: TORCH_NCCL_DEBUG_INFO_TEMP_FILE
  means: The prefix of the flight recorder's dumps, to which the rank is added.
  aliases: [TORCH_FR_DUMP_TEMP_FILE]
  default: /tmp/nccl_trace_rank_; from 2.8, under ~/.cache/torch
  risk: Dumps on a node's own disk are lost with its container. Name a shared folder.
  risky: '^/tmp/'
  reader: PyTorch

- name: TORCH_NCCL_DESYNC_DEBUG
  means: On a timeout, reports which ranks are behind or in another collective.
  aliases: [NCCL_DESYNC_DEBUG]
  takes: switch
  default: '0'
  risk: Every collective is then timed and noted in the store, which costs a little.
  risky: 'on'
  reader: PyTorch

- name: TORCH_NCCL_DUMP_ON_TIMEOUT
  means: Has every rank dump its flight recorder on a timeout or an error. It needs TORCH_NCCL_TRACE_BUFFER_SIZE above 0.
  takes: switch
  default: 1 in recent releases, and 0 before
  risk: Without dumps, the rank that caused a hang is much harder to name.
  risky: 'off'
  reader: PyTorch

- name: TORCH_NCCL_ENABLE_MONITORING
  means: Runs a thread that ends the process when the watchdog itself is stuck.
  takes: switch
  default: '1'
  risk: Without it, a rank that is stuck in CUDA or NCCL stays for ever.
  risky: 'off'
  reader: PyTorch

- name: TORCH_NCCL_ENABLE_TIMING
  means: Records when each collective starts, so that dumps tell started from scheduled and give durations.
  aliases: [NCCL_ENABLE_TIMING]
  takes: switch
  default: '0'
  risk: The extra CUDA calls make it likelier that the watchdog gets stuck.
  risky: 'on'
  reader: PyTorch

- name: TORCH_NCCL_EXTRA_DUMP_ON_EXEC
  means: Asks for a further dump of the flight recorder, with only the active collectives.
  takes: switch
  default: '0'
  harmless: true
  reader: PyTorch

- name: TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC
  means: For how many seconds the watchdog may be stuck before the process is ended. It is not the timeout of collectives, which init_process_group sets.
  takes: number
  default: 480 in recent releases
  risk: Raising it hides a stuck CUDA or NCCL call for longer, and cures nothing.
  reader: PyTorch

- name: TORCH_NCCL_HIGH_PRIORITY
  means: Runs collectives on CUDA streams of high priority, which can help them overlap with computation.
  takes: switch
  default: '0'
  harmless: true
  reader: PyTorch

- name: TORCH_NCCL_LOG_CPP_STACK_ON_UNCLEAN_SHUTDOWN
  means: Logs C++ stacks when the process is ended for a hang.
  takes: switch
  default: '1'
  harmless: true
  reader: PyTorch

- name: TORCH_NCCL_NAN_CHECK
  means: Looks for NaN in a collective's input, and fails on the rank that has it.
  takes: switch
  default: '0'
  risk: It reads every input once more.
  risky: 'on'
  reader: PyTorch

- name: TORCH_NCCL_PROPAGATE_ERROR
  means: Tells the other ranks of an error through the store.
  takes: switch
  default: '0'
  reader: PyTorch

- name: TORCH_NCCL_RANKS_PER_ROOT
  means: How many ranks share a bootstrap root when a large communicator starts.
  takes: number
  default: '128'
  reader: PyTorch

- name: TORCH_NCCL_RETHROW_CUDA_ERRORS
  means: Whether the watchdog ends the process on a CUDA error that it meets.
  takes: switch
  default: '1'
  reader: PyTorch

- name: TORCH_NCCL_SHOW_EAGER_INIT_P2P_SERIALIZATION_WARNING
  means: Whether PyTorch warns that unbatched sends and receives are serialised in a group that was started eagerly.
  takes: switch
  default: '1'
  harmless: true
  reader: PyTorch

- name: TORCH_NCCL_TRACE_BUFFER_SIZE
  means: How many collectives the flight recorder keeps. 2000 is enough for most hangs, and costs little.
  aliases: [TORCH_FR_BUFFER_SIZE]
  takes: number
  default: 0 up to 2.10, and 2000 in 2.13
  risk: With 0 nothing is recorded, although the log may still speak of a dump.
  risky: 'off'
  reader: PyTorch

- name: TORCH_NCCL_TRACE_CPP_STACK
  means: Adds C++ frames to the flight recorder's stacks.
  aliases: [TORCH_FR_CPP_STACK]
  takes: switch
  default: '0'
  risk: Resolving them can make a dump very slow.
  risky: 'on'
  reader: PyTorch

- name: TORCH_NCCL_USE_COMM_NONBLOCKING
  means: Makes communicators non-blocking, so that a start-up that hangs can time out.
  takes: switch
  reader: PyTorch

- name: TORCH_NCCL_NONBLOCKING_TIMEOUT
  means: For how many seconds PyTorch waits on a call of a non-blocking communicator.
  takes: number
  reader: PyTorch

- name: TORCH_NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK
  means: Registers all of PyTorch's GPU memory with NCCL as it is allocated.
  aliases: [NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK]
  takes: switch
  default: '0'
  reader: PyTorch

- name: TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC
  means: How much longer a rank stays after a timeout, so that dumps can be written, in milliseconds.
  takes: number
  reader: PyTorch

- name: TORCH_WORKER_SERVER_SOCKET
  means: The Unix socket on which a rank serves requests, such as for its flight recorder.
  default: unset
  harmless: true
  reader: PyTorch

- name: TORCH_DISTRIBUTED_DEBUG
  means: How much torch.distributed checks and logs. DETAIL finds ranks that call different collectives.
  default: OFF
  valid: '(?i)^(off|info|detail)$'
  takes: OFF, INFO or DETAIL
  harmless: true
  causes: [launch.debug-overhead]
  reader: PyTorch

- name: CUDA_LAUNCH_BLOCKING
  means: 1 has each kernel finish before its launch returns, so that an error comes from the call that caused it.
  reader: CUDA
  default: '0'
  valid: '^[01]$'
  takes: 0 or 1
  harmless: true
  causes: [launch.debug-overhead]

- name: NCCL_TIMEOUT
  means: NCCL does not read this. Some frameworks do, for the timeout of collectives; in plain PyTorch, pass timeout= to init_process_group.
  reader: some frameworks
  default: unset

- name: NCCL_VERSION
  means: Images set this to say which NCCL they were built with. It changes nothing, and the job may well load another release.
  reader: build scripts
  default: unset
  harmless: true

- name: CUFILE_ENV_PATH_JSON
  means: The file of cuFile's settings.
  reader: cuFile
  default: /etc/cufile.json
  risk: If the file is missing, the defaults apply without a word.
  causes: [gds.config-invalid]

- name: CUFILE_LOGFILE_PATH
  means: Where cuFile writes its log.
  reader: cuFile
  default: cufile.log in the working directory
  harmless: true

- name: CUFILE_LOGGING_LEVEL
  means: How much cuFile logs.
  reader: cuFile
  default: ERROR
  valid: '^(ERROR|WARN|INFO|DEBUG|TRACE)$'
  takes: ERROR, WARN, INFO, DEBUG or TRACE
  risk: DEBUG and TRACE write lines for every transfer.
  risky: DEBUG|TRACE

- name: CUFILE_FORCE_COMPAT_MODE
  means: true has cuFile copy through host memory, even where a direct path exists.
  reader: cuFile
  default: 'false'
  risk: GPUDirect Storage is then never used.
  risky: 'on'
  causes: [gds.compat-mode]

- name: CUFILE_ALLOW_COMPAT_MODE
  means: Is meant to say whether cuFile may fall back to copying through host memory.
  reader: cuFile
  default: 'true'
  risk: libcufile 1.17 ignores it. Set properties.allow_compat_mode in cufile.json instead.
  causes: [gds.compat-mode]

- name: CUFILE_USE_PCIP2PDMA
  means: true has cuFile use the kernel's P2PDMA, which needs no nvidia-fs.
  reader: cuFile
  default: 'false'
  risk: It needs a recent kernel and GPU driver, and works with neither RAID nor NVMe multipath.
  risky: 'on'

- name: CUFILE_SKIP_TOPOLOGY_DETECTION
  means: true has cuFile start without mapping the PCI devices.
  reader: cuFile
  default: 'false'
