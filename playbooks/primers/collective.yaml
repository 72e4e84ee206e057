- cause: collective.rank-absent
  means: >-
    A collective ends only when every rank has called it. One rank is alive but doing something else, so all the others
    wait and time out.
  signs: >-
    Watchdog counters, flight recorder dumps, RAS or stacks show one rank behind the rest, and waiting for nobody. On a
    live node, a rank is stopped, or its GPU is idle while its siblings wait in a kernel.
  looks_like: >-
    The ranks that report the timeout are the victims, and the culprit often prints nothing. A rank that saves, loads or
    compiles is only late, as is one that a profiler stops briefly. A rank that waits in another group is a victim too.
  limits: >-
    An idle GPU is likely with a stated symptom or two minutes of silence in the log, and otherwise possible. If more
    ranks stay away than wait, nobody is named.

- cause: collective.mismatch
  means: >-
    Ranks must call the same collectives in the same order, with the same sizes and types. Here they differ, usually
    through a branch on the rank or its data, and NCCL does not check.
  signs: >-
    Ranks show another operation, size or data type under one sequence number. Or their waits form a cycle across
    process groups, which is a deadlock.
  looks_like: >-
    Ranks at different sequence numbers are only behind each other: see collective.rank-absent. If all are in the same
    call, suspect the path between them.
  limits: >-
    The minority is named, and nobody in a tie. Watchdog lines carry no data type, and RAS compares no sizes.

- cause: collective.straggler
  means: >-
    One rank reaches each collective late, and all the others wait for it. Their profiles show that time as
    communication, although the network is fine.
  signs: >-
    One GPU stays idle, or alone at work, while all the job's other GPUs on the node wait. A waiting GPU shows 100% use,
    with little power and no memory traffic.
  looks_like: >-
    Pipeline stages take turns, and start-up and saving are uneven by nature. Throttling, a lack of CPU or slow storage
    may be why the rank is late, and is then the cause.
  limits: >-
    It is never better than likely, and rank 0 is only possible for the first 20 s. A rank that writes 10 MB/s is
    saving. A straggler on another node shows only as every GPU here waiting, and one that is a little late in short
    steps is missed.

- cause: collective.latency-bound
  means: >-
    Each step of a collective has a fixed delay, whatever its size. With small messages that delay is most of the time,
    so more nodes make it worse and a faster link gains little.
  signs: >-
    The sizes in NCCL's COLL lines are far below the size at which bandwidth starts to matter. Without those lines, the
    RDMA packets are small on average.
  looks_like: >-
    Many small collectives beside a few large ones are normal. A benchmark that ends at 1 MiB gets this answer too: its
    low figure says nothing of the link.
  limits: >-
    It takes 100 COLL lines whose mean size is under a quarter of the cost model's crossover, or packets under 400
    bytes. COLL lines are sampled: 32 KiB of each MiB, and all of a shorter log.

- cause: collective.forced-algorithm
  means: >-
    NCCL picks an algorithm, a protocol and a number of channels for each message size. A setting, often copied from
    another cluster, holds it to a poor choice.
  signs: >-
    The job allows only the LL protocol, only trees, very few channels or very small buffers. A run without the setting
    is faster.
  looks_like: >-
    AWS's plugin sets the protocol by itself, for a reason. Only rings, only Simple or no NVLS may cost nothing, so
    those are only possible.
  limits: >-
    It counts at 4 channels or fewer, and at buffers of 256 KiB or less.

- cause: collective.wrong-values
  means: >-
    A collective finished, and its result was wrong. Something between the GPUs damages data, and training on them would
    go wrong without an error.
  signs: >-
    nccl-tests reports wrong or out-of-bounds values in its check of the results. A run with one path switched off shows
    which path does it.
  looks_like: >-
    A loss that turns to NaN is far more often the model's own doing. A benchmark that ran without its check proves
    nothing either way.

- cause: collective.bypass
  means: >-
    Part of the job's traffic uses vLLM's or SGLang's custom all-reduce, or NVSHMEM. NCCL's logs and tests say nothing
    of that part, so it can hang while NCCL is healthy.
  signs: >-
    Log lines, mapped libraries or NVSHMEM's variables show that it is in use. Only a run with it switched off shows
    whether it is to blame.
  looks_like: >-
    Healthy jobs use these paths all the time. This is a note, and never changes the verdict.
