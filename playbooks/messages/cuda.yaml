# CUDA's and the system's errors, as frameworks and nccl-tests print them.

- id: benchmark-too-few-gpus
  cause: launch.too-many-ranks
  literals: ["Invalid number of GPUs: ", "'invalid device ordinal'"]
  pattern: 'GPUs: \d+ requested but only [1-9]|Test CUDA failure (?:\S*/)?(?:common|util)\.cu'
  example: "Invalid number of GPUs: 8 requested but only 4 were found."
  confidence: confirmed
  blames: true
  summaries: ["nccl-tests needs ranks x threads (-t) x GPUs (-g) on each node, and this one shows it fewer."]

- id: app-no-such-gpu
  cause: launch.too-many-ranks
  literals: [invalid device ordinal, num_gpus INTERNAL ASSERT FAILED, "Error: Invalid device id", But your machine only has, Please use a device index less than]
  pattern: '(?i:error|failed).*invalid device ordinal|num_gpus INTERNAL|Invalid device id|But your machine|Error: device_id .* is out of range'
  example: "RuntimeError: CUDA error: invalid device ordinal"
  confidence: likely
  suspects: [launch.invalid-setting, gpu.fault]
  summaries: ["A rank asked for a GPU past the last one that it can see: the node runs more ranks than it has visible GPUs."]

- id: app-driver-too-old
  cause: gpu.driver-mismatch
  literals: [CUDA driver version is insufficient, NVIDIA driver on your system is too old, cudaErrorInsufficientDriver]
  pattern: '(?i:error|failure|failed|exception)|too old(?: \(found version (?P<version>\d+))?'
  example: "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."
  confidence: confirmed
  summaries: ["The node's driver is older than the job's CUDA needs, or the job cannot load its libcuda."]

# NVIDIA's containers try their own libcuda as they start, print why it failed, and use the node's.
- id: container-tried-compat
  literals: [") cuInit()="]
  example: "[[System has unsupported display driver / cuda driver combination (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH) cuInit()=803]]"
  summaries: ["The container cannot use its own libcuda, and does without it."]

- id: app-driver-halves-differ
  cause: gpu.driver-mismatch
  literals: [unsupported display driver / cuda driver, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, Driver/library version mismatch, driver/library version mismatch, NVMLError_LibRmVersionMismatch, "cuInit: UNKNOWN ERROR (803)"]
  example: "RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 803: system has unsupported display driver / cuda driver combination"
  fallback: true
  confidence: confirmed
  summaries: [The driver's libraries and its kernel module are of different versions.]

# TensorFlow says this whenever it gets no GPU, also as a data loader beside a forward-compatible libcuda that works.
- id: tensorflow-driver-differs
  cause: gpu.driver-mismatch
  literals: [does not match DSO version]
  example: "kernel version 470.82.1 does not match DSO version 520.61.5 -- cannot find working devices in this configuration"
  confidence: possible
  likely_with: [app-no-gpu, app-cuda-cannot-start, nccl-no-gpu]
  summaries: [The driver's libraries and its kernel module are of different versions.]

- id: app-compat-unsupported
  cause: gpu.driver-mismatch
  literals: [forward compatibility was attempted on non supported, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE]
  example: "Error 804: forward compatibility was attempted on non supported HW"
  fallback: true
  confidence: confirmed
  summaries: ["The job loads a newer libcuda than the kernel's driver, which this GPU does not allow."]

- id: app-toolchain-too-new
  cause: gpu.driver-mismatch
  literals: [PTX was compiled with an unsupported toolchain, CUDA_ERROR_UNSUPPORTED_PTX_VERSION]
  example: "RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain."
  confidence: confirmed
  summaries: [The job was built with a newer CUDA than the node's driver knows.]

- id: app-driver-lacks-call
  cause: gpu.driver-mismatch
  literals: [not supported in the installed CUDA driver, please update your driver to a newer version]
  example: "RuntimeError: CUDA error: API call is not supported in the installed CUDA driver"
  confidence: likely
  summaries: [The job needs something that the node's driver is too old for.]

- id: app-no-driver
  cause: gpu.driver-mismatch
  literals: ["Error: Found no NVIDIA driver", "communicate with the NVIDIA driver", CUDA driver is a stub library]
  example: "RuntimeError: Found no NVIDIA driver on your system."
  confidence: likely
  summaries: ["The job finds no working NVIDIA driver: it is not loaded, or not passed into the container."]

# TensorFlow and vLLM also try these libraries and do without them, but not in these words.
- id: app-no-libcuda
  cause: gpu.driver-mismatch
  literals: ["libcuda.so.1: cannot open", "libnvidia-ml.so.1: cannot open"]
  pattern: '(?:^|\]:? |\d: )(?:ImportError|OSError): \S+ cannot|error while loading shared libraries'
  example: "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory"
  confidence: likely
  summaries: ["The job cannot load the driver's libraries: they are not installed, or not passed into the container."]

- id: app-no-kernel-image
  cause: gpu.arch-unsupported
  literals: [no kernel image is available, CUDA_ERROR_NO_BINARY_FOR_GPU]
  example: "RuntimeError: CUDA error: no kernel image is available for execution on the device"
  confidence: confirmed
  summaries: [The job's CUDA code was not built for this GPU's architecture.]

- id: app-no-device-function
  cause: gpu.arch-unsupported
  literals: [invalid device function]
  pattern: 'Error: (?:CUDA|HIP|cuda runtime) error'
  example: "RuntimeError: CUDA error: invalid device function"
  confidence: likely
  summaries: [A kernel of the job's was not built for this GPU's architecture.]

- id: app-capability
  cause: gpu.arch-unsupported
  literals: [is not compatible with the current PyTorch install, PyTorch no longer supports this GPU, which is of compute capability (CC), which is of cuda capability]
  pattern: '(?:capability (?P<value>sm_\d+) is not)|PyTorch|Found GPU'
  example: "NVIDIA H100 with CUDA capability sm_90 is not compatible with the current PyTorch installation."
  confidence: possible
  summaries:
    - This PyTorch was not built for {value}, the GPU's architecture.
    - This PyTorch was not built for the GPU's architecture.

- id: app-fabric-not-ready
  cause: gpu.fabric-manager
  literals: [system not yet initialized, "Error 802: system", "cuInit: UNKNOWN ERROR (802)", CUDA_ERROR_SYSTEM_NOT_READY, cudaErrorSystemNotReady]
  example: "RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized"
  confidence: confirmed
  summaries: ["CUDA cannot start (error 802), because Fabric Manager has not set up the node's NVSwitches."]

- id: fabric-manager-other-version
  cause: gpu.fabric-manager
  literals: [fabric manager NVIDIA GPU driver interface version]
  pattern: 'match with driver version'
  example: "fabric manager NVIDIA GPU driver interface version 535.129.03 don't match with driver version 535.161.07."
  confidence: likely
  summaries: ["Fabric Manager does not start, because its release differs from the driver's."]

- id: absurd-allocation
  literals: [Tried to allocate more than 1EB]
  example: "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate more than 1EB memory."
  symptom: run-hang
  suspects: [collective.mismatch]
  effect: true
  summaries: ["A rank asked for an impossible size. A collective of objects reads one when it meets another call, or is given up."]

- id: gpu-full-caught
  literals: [Ran out of memory with exception, attempting to recover from OOM, "out of memory, skipping batch", "OOM, skipping batch"]
  example: "WARNING: ran out of memory, skipping batch"
  summaries: [A rank ran out of GPU memory and skipped a batch.]

- id: app-gpu-full
  cause: job.gpu-oom
  literals: ["Error: CUDA out of memory", "Error: HIP out of memory"]
  # Any ending but absurd-allocation's "Tried to allocate more than".
  pattern: 'out of memory(?:\. Tried to allocate (?P<size>[\d.]+ \w+)(?:\.| \() ?(?:GPU (?P<gpu>\d+))?|.{0,20}$|.{20}[^m]|.{21}[^o])'
  example: "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 3 has a total capacity of 79.15 GiB"
  confidence: confirmed
  blames: true
  summaries:
    - GPU {gpu} has no room for {size} more.
    - A GPU has no room for what a rank asks.

- id: app-gpu-full-at-start
  cause: job.gpu-oom
  literals: ["error: out of memory", "'out of memory'", "Error 2: out of memory", "RESOURCE_EXHAUSTED: Out of memory", "Failed to CUDA calloc", CUBLAS_STATUS_ALLOC_FAILED]
  pattern: 'Error: CUDA (?:\w+ )?error: (?:out of memory|CUBLAS_STATUS_ALLOC)|Test CUDA failure|Error.*Error 2:|(?:RuntimeError|ValueError|ResourceExhaustedError): RESOURCE_EXHAUSTED|^\W*(?:rank\d+\W+)?Failed to CUDA calloc'
  example: "RuntimeError: CUDA error: out of memory"
  confidence: likely
  suspects: [launch.duplicate-gpu, gpu.fault]
  summaries: ["CUDA cannot get memory on a GPU. Another process may hold it, or every rank may have opened GPU 0."]

- id: app-gpu-broken
  cause: gpu.fault
  literals: [uncorrectable ECC error encountered, CUDA_ERROR_ECC_UNCORRECTABLE, uncorrectable NVLink error detected, NVMLError_GpuIsLost]
  example: "RuntimeError: CUDA error: uncorrectable ECC error encountered"
  confidence: confirmed
  blames: true
  summaries: [A GPU reports a hardware error.]

- id: smi-lost-gpu
  cause: gpu.fault
  literals: [Unable to determine the device handle for GPU]
  example: "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error"
  confidence: likely
  blames: true
  summaries: [nvidia-smi cannot reach a GPU.]

# Any rank that reads a failed GPU's memory says so, and so does a kernel that goes out of bounds there.
- id: app-peer-memory-failed
  literals: ["error: Invalid access of peer GPU memory"]
  example: "torch.AcceleratorError: CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error"
  symptom: run-hang
  suspects: [gpu.nvlink-down, gpu.fault, job.rank-crashed]
  summaries: [A kernel could not reach another GPU's memory over NVLink. The kernel log tells whether hardware failed.]

- id: app-no-peer-access
  cause: gpu.p2p-off
  literals: [peer access is not supported between, series doesn't support faster communication]
  pattern: 'Error: '
  example: "RuntimeError: CUDA error: peer access is not supported between these two devices"
  confidence: likely
  summaries: ["The job wants its GPUs to reach each other's memory, and these cannot."]

- id: app-mig-id
  cause: gpu.mig
  literals: ["base 10: 'MIG-"]
  example: "ValueError: invalid literal for int() with base 10: 'MIG-0a1b'"
  confidence: likely
  summaries: ["CUDA_VISIBLE_DEVICES names MIG instances, which the program cannot use."]

- id: app-gpu-busy
  literals: [busy or unavailable, CUDA_ERROR_DEVICE_UNAVAILABLE]
  pattern: 'CUDA'
  example: "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable"
  symptom: init-hang
  suspects: [launch.duplicate-gpu, gpu.fault, gpu.mig]
  summaries: ["A GPU refuses the rank: another process has it in exclusive mode, or it needs a reset."]

- id: app-no-gpu
  literals: ["Error: No CUDA GPUs are available", only supported with GPUs, no CUDA-capable device is detected, no GPU resources available]
  pattern: 'Error: |Test CUDA failure'
  example: "ValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!"
  symptom: init-hang
  suspects: [gpu.driver-mismatch, launch.too-many-ranks, gpu.fault]
  summaries: ["A rank sees no GPU: it was given none, or the driver does not work."]

- id: app-cuda-cannot-start
  literals: [CUDA unknown error, CUDA driver initialization failed, "error: initialization error", "'initialization error'", "error: unknown error"]
  pattern: 'Error: CUDA|Test CUDA failure'
  example: "RuntimeError: CUDA unknown error - this may be due to an incorrectly set up environment"
  symptom: init-hang
  suspects: [gpu.fault, gpu.driver-mismatch, gpu.fabric-manager]
  summaries: [CUDA cannot start on the node.]

- id: app-nccl-symbol
  cause: launch.version-mismatch
  literals: ["undefined symbol: nccl"]
  pattern: '(?:ImportError|OSError|symbol lookup error): .*undefined symbol: (?P<value>nccl\w+)'
  example: "ImportError: /lib/libtorch_cuda.so: undefined symbol: ncclCommRegister"
  confidence: confirmed
  summaries:
    - The libnccl that was loaded lacks {value}. It is older than the one that the program was built with.
    - The libnccl that was loaded is older than the one that the program was built with.

- id: app-no-libnccl
  cause: launch.version-mismatch
  literals: ["libnccl.so.2: cannot open"]
  pattern: '(?:(?:^|\]:? |\d: )(?:ImportError|OSError)|error while loading shared libraries): (?P<missing_library>libnccl\.so\.2)'
  example: "ImportError: libnccl.so.2: cannot open shared object file: No such file or directory"
  confidence: likely
  summaries: ["The program cannot load libnccl.so.2. Install the NCCL that it was built with, or add its folder to LD_LIBRARY_PATH."]

- id: app-built-without-gpus
  cause: launch.version-mismatch
  literals: ["have NCCL built in", Torch not compiled with CUDA enabled]
  pattern: '(?:Runtime|Assertion)Error: (?:Distributed package|Torch not)'
  example: "RuntimeError: Distributed package doesn't have NCCL built in"
  confidence: likely
  summaries: ["This PyTorch was built without CUDA or NCCL. Install a CUDA build for Linux, or use the gloo backend."]

- id: nvshmem-without-peer-memory
  cause: rdma.gpudirect-broken
  literals: ["or nvidia_peermem detected", "init failed for transport: IBGDA"]
  example: "neither nv_peer_mem, or nvidia_peermem detected. Skipping transport."
  confidence: possible
  summaries: ["NVSHMEM cannot let the adapter reach GPU memory, which it needs between nodes."]

- id: app-shm-full
  cause: host.shm
  literals: [insufficient shared memory (shm), workers are out of shared memory, No space left on device]
  pattern: 'shared memory \(shm\)|out of shared memory|Error: unable to (?:write to|allocate shared memory|resize|open shared memory).*/torch_|Error.*(?:/dev/shm|/psm_)'
  example: "ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm)."
  confidence: likely
  summaries: [The job has filled /dev/shm.]

- id: app-bus-error
  cause: host.shm
  literals: ["Bus error (core dumped)", "Bus error  ", ": Bus error", "signal 7 (Bus error", "Signal 7 (SIGBUS)", "signal SIGBUS", "(exitcode: -7)", "return code = -7"]
  example: "traceback : Signal 7 (SIGBUS) received by PID 4021"
  confidence: likely
  suspects: [job.rank-crashed]
  summaries: ["A rank died of a bus error, which is what touching a page of a full /dev/shm gives."]

- id: app-descriptors-exhausted
  cause: host.fd-limit
  literals: [Too many open files, "name: EMFILE"]
  pattern: '(?:OSError: \[Errno 24\]|(?:Runtime|DistNetwork|DistStore|ZMQ)Error:.*|what\(\):.*) (?:Too many open files(?:$|[^ ]| [^i])|name: EMFILE)'
  example: "OSError: [Errno 24] Too many open files"
  confidence: confirmed
  summaries: [A process has reached its limit on open files.]

- id: app-descriptors
  cause: host.fd-limit
  literals: [Too many open files, received 0 items of ancdata, "name: EMFILE"]
  pattern: 'Error|errno|failed|EMFILE'
  example: "RuntimeError: received 0 items of ancdata"
  fallback: true
  confidence: likely
  summaries: [A process has reached its limit on open files.]
