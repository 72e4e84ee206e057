# What NCCL, RCCL and nccl-tests say of GPUs. They put CUDA's own text in single quotes.

- id: duplicate-gpu
  cause: launch.duplicate-gpu
  literals: [Duplicate GPU detected, Multiple Ranks are using the same GPU]
  example: "NCCL WARN Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 10000"
  confidence: confirmed
  summaries: ["Two ranks use the same GPU. Either the program does not set each rank's device, or a node has more ranks than GPUs."]

- id: nccl-no-such-gpu
  cause: launch.too-many-ranks
  literals: ["'invalid device ordinal'", Invalid number of GPUs]
  pattern: "(?:init\\.cc|\\.cu|\\.cpp):\\d+|failure 'invalid|Invalid number of GPUs: \\d+ requested"
  example: "Test CUDA failure all_reduce.cu:92 'invalid device ordinal'"
  fallback: true
  confidence: likely
  blames: true
  summaries: [A rank asked for a GPU that its node does not have or does not show to it.]

- id: nccl-hidden-gpu
  literals: ["'invalid device ordinal'", Failed to set CUDA device, "'invalid device context'"]
  example: "transport/p2p.cc:275 NCCL WARN Cuda failure 101 'invalid device ordinal'"
  fallback: true
  symptom: init-hang
  suspects: [launch.too-many-ranks, host.cumem, gpu.imex]
  summaries: [NCCL reached for a GPU or a memory node that this process cannot see.]

- id: nccl-driver-too-old
  cause: gpu.driver-mismatch
  literals: ["'CUDA driver version is insufficient", "'system has unsupported display driver", "'forward compatibility was attempted", "'API call is not supported in the installed", "'the provided PTX was compiled with an unsupported"]
  pattern: "'(?P<reason>(?:CUDA driver|system has|forward|API call|the provided)[^']*)"
  example: "NCCL WARN Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'"
  confidence: confirmed
  blames: true
  summaries: ["The driver does not suit the CUDA that NCCL was built with: {reason}.", The driver does not suit the CUDA that NCCL was built with.]

- id: nvml-version-mismatch
  cause: gpu.driver-mismatch
  literals: [Driver/library version mismatch, RM has detected an NVML/RM version mismatch]
  pattern: 'nvml\w+\(.*\) failed'
  example: "NCCL WARN nvmlInit_v2() failed: Driver/library version mismatch"
  confidence: confirmed
  blames: true
  summaries: ["The driver's libraries are of another version than its kernel module, as after an upgrade without a reboot."]

- id: nccl-driver-missing
  cause: gpu.driver-mismatch
  literals: ["'CUDA driver is a stub library'", "failed: Driver Not Loaded", Failed to open libnvidia-ml.so, cuDriverGetVersion failed, "requires CUDA driver 12", installed CUDA driver is older than the minimum]
  example: "NCCL WARN Failed to open libnvidia-ml.so.1"
  confidence: likely
  blames: true
  summaries: ["The driver's libraries are missing, too old, or only the toolkit's stubs."]

- id: nccl-no-gpu
  literals: ["'no CUDA-capable device is detected'", "'no ROCm-capable device is detected'", "'initialization error'", "nvmlInit() failed", "nvmlInit_v2() failed", nvmlDeviceGetCount]
  pattern: '(?i)(?:cuda|hip) (?:failure|error)|\(\) (?:failed|reported)'
  example: "NCCL WARN Cuda failure 100 'no CUDA-capable device is detected'"
  fallback: true
  symptom: init-hang
  suspects: [gpu.driver-mismatch, gpu.fault, gpu.fabric-manager]
  summaries: [The driver did not start or shows no GPU to this process.]

- id: nccl-no-kernel
  cause: gpu.arch-unsupported
  literals: ["'no kernel image is available", "'invalid device function'", "'named symbol not found'", "'device kernel image is invalid'", "FP8 reduction support begins with sm90"]
  example: "NCCL WARN Cuda failure 'invalid device function'"
  confidence: likely
  summaries: [This build of NCCL has no code for the GPU's architecture.]

- id: kernel-needs-more-memory
  cause: gpu.arch-unsupported
  literals: [exceeds device/fn maxSharedMem]
  example: "NCCL INFO ncclMaxSharedMem 82240 exceeds device/fn maxSharedMem 79856"
  level: any
  confidence: possible
  likely_with: [launch-refused, driver-refused, cuda-refused, result-cuda]
  summaries: [NCCL's kernels ask for more shared memory than this GPU has. The release is older than the GPU.]

- id: nccl-fabric-not-ready
  cause: gpu.fabric-manager
  literals: ["'system not yet initialized'"]
  example: "Test CUDA failure common.cu:941 'system not yet initialized'"
  confidence: confirmed
  blames: true
  summaries: [CUDA cannot start until Fabric Manager has set up the NVSwitches.]

- id: multicast-failed
  cause: gpu.fabric-manager
  literals: [Failed to bind NVLink SHARP, "transport/nvls.cc:", "Cuda failure 401 "]
  pattern: "Failed to bind NVLink SHARP|failure 401|nvls\\.cc:.*Cuda failure (?:\\d+ )?'(?:invalid argument|the operation cannot|operation not|unknown error|system not)"
  example: "transport/nvls.cc:244 NCCL WARN Cuda failure 1 'invalid argument'"
  confidence: likely
  blames: true
  summaries: ["The NVSwitches refused a multicast group (NVLS), as they do after Fabric Manager was restarted without a reset of the GPUs."]

- id: imex-not-working
  cause: gpu.imex
  literals: [is available but not working on this system, is available but not supported on this system]
  pattern: MNNVL
  example: "NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system. Check the IMEX channel configuration"
  confidence: confirmed
  summaries: ["The GPUs share an NVLink domain across nodes, but cannot share memory over it through IMEX."]

# Only NCCL_MNNVL_ENABLE=1 makes this an error, and NCCL says it before it has tried IMEX.
- id: mnnvl-demanded
  cause: gpu.imex
  literals: [MNNVL is not supported on this system]
  example: "NCCL WARN MNNVL is not supported on this system"
  confidence: likely
  suspects: [launch.invalid-setting, gpu.fabric-manager]
  summaries: ["NCCL_MNNVL_ENABLE=1 demands NVLink between the nodes, and their GPUs are not in one working NVLink domain."]

- id: nvlink-without-p2p
  cause: gpu.nvlink-down
  literals: [P2P is disabled between NVLINK connected GPUs, NVswitch links mismatch]
  example: "NCCL WARN P2P is disabled between NVLINK connected GPUs 1 and 0."
  confidence: likely
  blames: true
  suspects: [gpu.fabric-manager, gpu.p2p-off]
  summaries: ["Two GPUs are wired with NVLink, but the driver does not let them reach each other."]

- id: cumem-host-failed
  cause: host.cumem
  literals: ["transport/shm.cc:", ncclCuMemHostAlloc, CUMEM Host is not supported]
  pattern: "CUMEM Host|Cuda failure \\d+ '(?:invalid|operation not|peer access|unknown)"
  example: "transport/shm.cc:590 NCCL WARN Cuda failure 1 'invalid argument'"
  confidence: likely
  summaries: ["Sharing host memory through cuMem failed. It needs NUMA support, which containers and virtual machines often lack."]

- id: shm-transport-trace
  literals: ["INFO transport/shm.cc:"]
  pattern: 'shm\.cc:\d+(?: \(\w+\))? -> 1\b'
  example: "NCCL INFO transport/shm.cc:590 -> 1"
  level: any
  summaries: [A CUDA call failed below the shared memory transport.]

- id: cumem-refused
  cause: host.cumem
  literals: ["include/alloc.h:"]
  pattern: "Cuda failure \\d+ '(?:invalid argument|operation not|unknown error)"
  example: "include/alloc.h:62 NCCL WARN Cuda failure 1 'invalid argument'"
  fallback: true
  symptom: init-hang
  confidence: possible
  likely_with: [shm-transport-trace]
  suspects: [gpu.imex, gpu.driver-mismatch]
  summaries: [The driver refused a cuMem allocation.]

- id: peer-access-refused
  cause: gpu.p2p-off
  literals: ["'peer access is not supported", "'peer mapping resources exhausted'", failed to peer with device]
  example: "transport/p2p.cc:238 NCCL WARN Cuda failure 217 'peer access is not supported between these two devices'"
  fallback: true
  confidence: likely
  suspects: [host.cumem, pcie.p2p-broken]
  summaries: [NCCL chose a direct path between two GPUs and the driver refused it.]

- id: ipc-refused
  literals: [failed to open CUDA IPC handle, failed to get CUDA IPC handle, IpcGetMemHandle failed, "'mapping of buffer object failed'", "transport/p2p.cc:"]
  pattern: "IPC handle|IpcGet|failure (?:\\d+ )?'(?:mapping|invalid argument|operation not|invalid resource)"
  example: "NCCL WARN failed to open CUDA IPC handle : 1 invalid argument"
  fallback: true
  symptom: init-hang
  suspects: [pcie.p2p-broken, gpu.imex, gpu.p2p-off]
  summaries: [A rank could not map another GPU's memory.]

- id: nccl-out-of-gpu-memory
  cause: job.gpu-oom
  literals: ["'out of memory'", ": 2 out of memory"]
  pattern: '(?i)(?:cuda|hip) (?:failure|error|IPC)'
  example: "include/alloc.h:178 NCCL WARN Cuda failure 'out of memory'"
  confidence: likely
  blames: true
  symptom: run-hang
  summaries: ["The GPU had no room for NCCL's buffers, which come on top of what the framework has reserved."]

# PyTorch repeats only this line, and not the one before it that gives CUDA's reason.
- id: nccl-gpu-allocation-failed
  cause: job.gpu-oom
  literals: [Failed to CUDA calloc, Failed to CUDA malloc]
  example: "NCCL WARN Failed to CUDA calloc 6291456 bytes"
  confidence: likely
  blames: true
  effect: true
  symptom: run-hang
  summaries: ["NCCL could not allocate GPU memory, most often because the GPU is full."]

- id: nccl-gpu-broken
  cause: gpu.fault
  literals: ["'uncorrectable ECC error", "'uncorrectable NVLink error", "'Invalid access of peer GPU memory", "failed: GPU is lost", "failed: GPU requires reset", "failed: Unknown Error"]
  pattern: "(?i:cuda|hip) (?:failure|error)|nvml\\w+\\(.*\\) failed"
  example: "NCCL WARN Cuda failure 214 'uncorrectable ECC error encountered'"
  confidence: likely
  blames: true
  symptom: run-hang
  summaries: [The driver reports a hardware error or has lost a GPU.]

- id: nvml-refused
  literals: [nvmlDeviceGet]
  pattern: 'nvmlDeviceGet\w+\(.*\) failed'
  example: "NCCL WARN nvmlDeviceGetHandleByPciBusId() failed: Not Found"
  fallback: true
  symptom: init-hang
  suspects: [gpu.mig, gpu.fault, gpu.driver-mismatch]
  summaries: [NVML does not answer for a GPU that CUDA has.]

- id: nccl-gpu-busy
  literals: ["is/are busy or unavailable'", "are busy or unavailable'", Failed to create CUDA context, Failed to set CUDA context]
  example: "NCCL WARN Cuda failure 'CUDA-capable device(s) is/are busy or unavailable'"
  symptom: init-hang
  suspects: [launch.duplicate-gpu, gpu.fault]
  summaries: ["The GPU took no new context. It is in exclusive mode and in use, or needs a reset."]

- id: nccl-kernel-crashed
  literals: ["'an illegal memory access", "'an illegal instruction", "'device-side assert", "'unspecified launch failure'", "'misaligned address'", "'the launch timed out"]
  pattern: '(?i)(?:cuda|hip) (?:failure|error)'
  example: "NCCL WARN Cuda failure 700 'an illegal memory access was encountered'"
  fallback: true
  symptom: run-hang
  suspects: [job.rank-crashed, gpu.fault]
  summaries: ["A kernel crashed, and it need not be NCCL's: every later CUDA call reports the error."]

- id: launch-refused
  literals: ["enqueue.cc:"]
  pattern: "Cuda failure (?:\\d+ )?'(?P<reason>invalid argument|too many resources|invalid configuration)"
  example: "enqueue.cc:1500 NCCL WARN Cuda failure 1 'invalid argument'"
  fallback: true
  symptom: init-hang
  suspects: [gpu.arch-unsupported, gpu.driver-mismatch]
  summaries: ["The GPU refused to launch NCCL's kernel: {reason}.", The GPU refused to launch NCCL's kernel.]

# Without its file name, this may come from NVLS, cuMem or a launch.
- id: driver-refused
  literals: ["Cuda failure 1 'invalid argument'", "Cuda failure 800 ", "Cuda failure 801 ", "Cuda failure 999 "]
  example: "Cuda failure 1 'invalid argument'"
  fallback: true
  symptom: init-hang
  suspects: [host.cumem, gpu.fabric-manager, gpu.driver-mismatch]
  summaries: ["The driver refused a call, most often one that shares memory between ranks."]

- id: cuda-refused
  literals: ["Cuda failure ", Test CUDA failure, "HIP failure", NVML failure]
  pattern: "failure [^']*'(?P<reason>[^']*)'"
  example: "init.cc:1500 NCCL WARN Cuda failure 'unknown error'"
  fallback: true
  symptom: init-hang
  suspects: [gpu.driver-mismatch, gpu.fault, gpu.arch-unsupported]
  summaries: ["A CUDA call failed: {reason}.", A CUDA call failed.]

- id: rccl-iommu-translates
  cause: pcie.iommu
  literals: [from kernel command line which can lead to system]
  pattern: iommu=pt
  example: 'NCCL WARN Missing "iommu=pt" from kernel command line which can lead to system instablity or hang!'
  confidence: possible
  summaries: [RCCL warns that the kernel was started without iommu=pt.]

# The progress rule reads the first three of nccl-tests' lines.
- id: benchmark-header
  literals: [out-of-place]
  pattern: 'out-of-place\s+in-place'
  example: "#          out-of-place          in-place"
  summaries: [nccl-tests has set up its communicator.]

- id: benchmark-device
  literals: [" device  0 ["]
  pattern: 'Pid +\d+ on +(?P<host>\S+) device'
  example: "#  Rank  0 Group  0 Pid  41 on  node-a device  0 [0x1b] NVIDIA H100"
  summaries: [nccl-tests lists a node.]

- id: benchmark-result
  literals: [Out of bounds values, "float     sum", "float    none", "double     sum", "half     sum", "bfloat16     sum", "int8     sum", "int32     sum"]
  pattern: 'values : 0 OK|(?:sum|none) .*\d\.\d\d +\d+\.\d\d'
  example: "# Out of bounds values : 0 OK"
  started: true
  summaries: [nccl-tests has run collectives.]

- id: benchmark-wrong-values
  literals: [Out of bounds values]
  pattern: 'values : \d+ FAILED'
  example: "# Out of bounds values : 16 FAILED"
  summaries: ["nccl-tests got wrong results, so data is damaged on its way between GPUs."]

- id: benchmark-failed
  literals: [Test NCCL failure, ": Test failure ", "Test timeout (", "Failed, NCCL error "]
  example: "node-a: Test NCCL failure common.cu:1005 'invalid argument'"
  symptom: init-hang
  effect: true
  summaries: [A call to NCCL failed. Its warnings say why.]
