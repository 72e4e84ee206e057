- cause: gpu.fault
  means: >-
    A GPU has stopped working properly, or has left the PCIe bus. Its rank dies or blocks in the driver, and every other
    rank then times out.
  signs: >-
    One of the job's GPUs is lost, asks for a recovery action, or has a grave Xid such as 48, 79 or 95 within the job's
    life. An uncorrectable ECC or NVLink error counts too, as does a driver call that hangs while the GPU's rank is
    blocked.
  looks_like: >-
    Xid 13, 31 and 43 are the program's own bad addresses. Corrected errors, a GPU that is hidden or another job's, and
    an Xid that has been put right do not count.
  limits: >-
    "unspecified launch failure" makes it only possible. Without a job, a pending or failed row remapping, worn-out
    SRAM, or 5 to 7 GPUs beside NVSwitches also count.

- cause: gpu.driver-mismatch
  means: >-
    The kernel module, the driver's libraries and the job's CUDA do not fit together, so CUDA cannot start. Often the
    driver was upgraded without a reboot.
  signs: >-
    The libraries are of another release than the module, libcuda is a stub, or the job's CUDA is of a later major
    release than the driver's. CUDA or NVML says so in the log. In a node check, no module is loaded.
  looks_like: >-
    A later minor release of CUDA works, and so does the forward-compatibility package. A job whose CUDA has started is
    not affected.
  limits: >-
    The job's CUDA release comes from the name of its mapped libcudart, so a static runtime is not seen.

- cause: gpu.arch-unsupported
  means: >-
    The framework, NCCL or an extension was built without code for this generation of GPU. The first kernel that it
    launches fails.
  signs: >-
    CUDA says that no kernel image is available for the device. On a live job, the CUDA runtime has dropped the GPU's
    compute capability.
  looks_like: >-
    A driver that is too old fails earlier, when CUDA starts: see gpu.driver-mismatch. A runtime that is older than the
    GPU may still work, so that is only possible.
  limits: >-
    Which GPUs a build has code for shows only in the job's errors. A runtime whose minor release is not known is not
    judged.

- cause: gpu.fabric-manager
  means: >-
    On a node with NVSwitches, a service called Fabric Manager sets up the routes between GPUs. Until it has, CUDA does
    not start, although nvidia-smi lists every GPU.
  signs: >-
    CUDA says "system not yet initialized", or a multicast group is refused. On the node, a GPU's fabric registration
    has failed or not ended, routes have failed, or a bare-metal node with NVSwitches lacks the process.
  looks_like: >-
    A pod cannot see the host's processes, so the service only seems to be absent. Cards without switches need none.

- cause: gpu.nvlink-down
  means: >-
    A GPU has lost some of its NVLinks, or they damage data. Every collective that passes through it slows down or
    fails.
  signs: >-
    The GPU has fewer links up than its siblings of the same model, which at start-up counts only behind switches. Or
    its links recover, or count errors quickly, between two samples.
  looks_like: >-
    Sleeping links, a card without a bridge and a GPU in MIG mode all show inactive links. Old counts and the odd error
    are harmless, and a job with NCCL_P2P_DISABLE=1 does not use the links.
  limits: >-
    Errors count from 100 a second. Behind switches, two links fewer than an A100, H100, H200 or B200 has also count. A
    lost link is priced at 25 GB/s, or 50 from Blackwell on.

- cause: gpu.p2p-off
  means: >-
    GPUs on one node could exchange data directly, and do not. It goes through host memory or the network, which is far
    slower than NVLink.
  signs: >-
    The job has NCCL_P2P_DISABLE=1, or its first channel goes through shared memory or the network and never through
    P2P. Or the driver refuses peer reads between two GPUs that NVLink joins.
  looks_like: >-
    Shared memory is NCCL's normal choice between far GPUs without NVLink. With NCCL_IGNORE_DISABLED_P2P, a refusal does
    not stop the job.

- cause: gpu.mig
  means: >-
    MIG splits one GPU into small, isolated ones. NCCL does not support collectives between them.
  signs: >-
    Two or more of the job's ranks are on MIG instances, and wait after bootstrap. nvidia-smi -L lists the instances.
  looks_like: >-
    One rank on an instance works, and another job's split GPU does not matter. NCCL may report two instances of one
    card as a duplicate GPU.

- cause: gpu.imex
  means: >-
    Where NVLink spans nodes, as in a GB200 rack, the IMEX service lets GPUs share memory between them. The service is
    not ready, or the job has no channel to it.
  signs: >-
    A Grace superchip is in an NVLink cluster, and the job's /dev has no IMEX channel. Or the driver asks for IMEX to be
    recovered, or NCCL warns that it cannot share memory.
  looks_like: >-
    A node without a job needs no channel, nor does a job with NCCL_MNNVL_ENABLE=0. NVLink within one node needs no
    IMEX.
  limits: >-
    Whether nvidia-imex runs shows only in the job's errors.

- cause: gpu.throttled
  means: >-
    One GPU runs at a lower clock, because of heat, its power supply or a setting. The slowest GPU sets the pace of
    every step.
  signs: >-
    A hardware slowdown or power brake lasts, or heat holds the GPU below its siblings or its power cap. Or its power
    limit, or its clock under the same load, is well below theirs.
  looks_like: >-
    A power cap under load is normal, as are low clocks when idle and one sample's blip. Another job's GPUs do not
    count. A GPU at work runs slower than siblings that only wait.
  limits: >-
    A limit counts a tenth below the siblings', and a clock below 85% of theirs, or 80% at the power cap. If nothing
    else is found, so does a limit or a set clock of at most 60% of the default.
