- cause: launch.missing-ranks
  means: >-
    Start-up needs every rank of the world size, and at least one never came. The rest wait for it, and NCCL prints no
    error while they do.
  signs: >-
    A node has fewer ranks than its launcher's local size, or a whole log shows ranks that never begin the communicator.
    Earlier on, the master times out, or has fewer connections than --nnodes.
  looks_like: >-
    One node's log, an excerpt and a log that Ray has deduplicated all lack ranks that are alive. A firewall leaves the
    same silence, and only the sockets tell the two apart.
  limits: >-
    It is not raised when the log shows why: a node could not reach the master, or a rank died of something else.

- cause: launch.too-many-ranks
  means: >-
    Each rank needs a GPU of its own, and the node started more ranks than the job can see GPUs. The extra ranks fail,
    or land on a GPU that is taken.
  signs: >-
    The ranks on a node outnumber the GPUs that they can all see. In a log, CUDA says "invalid device ordinal" during
    start-up.
  looks_like: >-
    Ranks that are each shown one different GPU are fine, and so is a job that already runs. The same CUDA text while a
    peer's memory is mapped is another fault.

- cause: launch.duplicate-rank
  means: >-
    Two processes gave the same rank number. Usually two nodes have one node rank, or an earlier job still uses the
    master's port. Another number then stays empty, and everyone waits for it.
  signs: >-
    NCCL warns that a rank has already checked in. Or two waiting processes have one rank of one communicator.
  looks_like: >-
    A log that holds several runs repeats every rank number. So does a job with several communicators, which each count
    from 0.

- cause: launch.duplicate-gpu
  means: >-
    Two ranks of one communicator chose the same GPU, which NCCL refuses. Usually the program never selects a device, so
    every rank takes GPU 0.
  signs: >-
    NCCL warns "Duplicate GPU detected", and names both ranks. On a live node, waiting ranks have opened the same single
    GPU.
  looks_like: >-
    Ranks that have opened every GPU prove nothing, nor does a GPU that is busy. With more ranks than GPUs the cause is
    launch.too-many-ranks.
  limits: >-
    Open device files make it only possible, since MIG instances share one.

- cause: launch.version-mismatch
  means: >-
    The ranks have loaded different NCCL releases, whose start-up messages do not fit each other. One node usually has
    another image or library path.
  signs: >-
    Ranks log, or have mapped, different releases, or NCCL warns of it. Garbage at the root, or a start-up message of
    the wrong size, points the same way.
  looks_like: >-
    A job that already runs is not blamed for it. The release that is installed says little, since PyTorch's wheels
    bring their own.

- cause: launch.config-mismatch
  means: >-
    The ranks disagree on something that must be the same for all, such as the world size or the kind of network. Each
    then waits for a message that the other never sends.
  signs: >-
    World sizes differ, or one side uses RDMA and the other TCP. A shared memory handle of size 0 is a sign too.
  looks_like: >-
    Variables that name a local device may differ between nodes. NCCL's "wrong magic" warning often comes from a port
    scanner.
  limits: >-
    A difference in a variable that shapes the traffic, such as NCCL_ALGO, makes it only possible.

- cause: launch.invalid-setting
  means: >-
    A setting does not do what its author meant. NCCL ignores a misspelt name in silence, and reads a value such as
    "true" as 0.
  signs: >-
    A name is misspelt or unknown to this release, a value is read otherwise than meant, or a line of nccl.conf is
    ignored. In a log, NCCL refuses a token, an XML file or NCCL_COMM_ID.
  looks_like: >-
    Plugins, images and PyTorch have variables of their own that begin with NCCL_. A value that NCCL adjusts, and says
    so, is harmless.
  limits: >-
    It is a note unless the variable decides whether ranks connect. A name is misspelt if it differs from one of NCCL
    2.3.5 to 2.32.3 by case, by the order of its words, or by a letter or two.

- cause: launch.debug-overhead
  means: >-
    A debugging switch was left on. It makes each step wait for the GPU, check with the other ranks, or write to the
    log.
  signs: >-
    The job has CUDA_LAUNCH_BLOCKING=1 or TORCH_DISTRIBUTED_DEBUG=DETAIL. Or NCCL writes a line for every collective.
  looks_like: >-
    NCCL_DEBUG=INFO alone writes during start-up, and costs nothing afterwards. Keep it on.
  limits: >-
    A line for each collective counts from 400 kB/s a rank.
