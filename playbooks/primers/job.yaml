- cause: job.busy
  means: >-
    The job is loading, saving or compiling. It prints nothing meanwhile, so it looks hung, and a restart would only
    make it do the work again.
  signs: >-
    Between two samples, a rank or its helpers read or write, or a compiler uses CPU. Some minutes later, the log moves
    on.
  looks_like: >-
    100% CPU or GPU use proves nothing, since a rank that waits in NCCL spins. Nor does the I/O of a rank that waits
    inside NCCL.
  limits: >-
    It takes 32 KiB/s by a rank, or 2 MiB/s by its helpers. It is given only when a symptom was stated, and is never a
    fault.

- cause: job.rank-crashed
  means: >-
    One rank ended with an error of its own. The others wait for it, and then fill the log with timeouts and closed
    connections.
  signs: >-
    A rank has an uncaught exception, a SIGSEGV, SIGILL or SIGFPE, a device-side assert or an illegal address, before
    the others complain. Xid 13, 31 or 43 with its PID counts too.
  looks_like: >-
    The loudest errors are the victims': timeouts, reset connections and the SIGABRT after a timeout. torchrun's "Root
    Cause" is only the first exit that it noticed.
  limits: >-
    A rank that is gone after start-up, a refused connection, or other nodes that have closed every connection make it
    only possible.

- cause: job.gpu-oom
  means: >-
    A rank could not allocate GPU memory, and died or skipped its step. The other ranks wait for it in the next
    collective.
  signs: >-
    PyTorch, JAX, NCCL, vLLM or SGLang reports a failed allocation, and the program does not recover. It comes before
    the timeouts.
  looks_like: >-
    XLA's autotuning, and programs that catch the error and train on, print the same words. A request for more than 1 EB
    is a garbled size, which points to collective.mismatch.
  limits: >-
    A batch that was skipped for lack of memory just before a timeout makes it possible.

- cause: job.host-oom
  means: >-
    The node, or the job's cgroup, ran out of ordinary memory, and a process was killed to free some. It gets no chance
    to print a traceback.
  signs: >-
    The kernel, Slurm, Kubernetes or Ray says that it killed for memory. A bare SIGKILL, a killed loader worker or a
    MemoryError makes it likely.
  looks_like: >-
    Launchers also send SIGKILL to clean up after a timeout or a cancellation. The kill of another program does not
    count, and "CUDA out of memory" is job.gpu-oom.

- cause: job.killed
  means: >-
    Nothing in the job failed: a scheduler or a person ended it. The errors that follow are only ranks losing each
    other.
  signs: >-
    The log has a time limit, a preemption, a node failure or a pod's eviction for local storage. Or the launcher got
    SIGTERM or SIGHUP before any rank failed.
  looks_like: >-
    A job that hangs in silence until its time limit ends with the same line. A kill after a timeout or a rank's own
    failure is the clean-up, and Ctrl-C does not count.
  limits: >-
    It is only possible if another fault is found, or if the last line before the kill is 20 minutes older. A plain
    scancel is likely only if the job wrote a line in the two minutes before it.

- cause: job.stale-lock
  means: >-
    PyTorch builds an extension under a lock file, and other ranks wait until that file goes. A build that was killed
    left it behind, so they wait for ever.
  signs: >-
    The extension folder has a lock that nobody holds, no compiler runs, and a rank wakes ten times a second. A stack or
    traceback ends in file_baton.py, or a stuck job's log at "as PyTorch extensions root".
  looks_like: >-
    A real build takes minutes, and may run on another node that shares the folder. A lock that nobody waits for is
    harmless.
  limits: >-
    In a job on several nodes, a lock that is newer than the job and under 30 minutes old is left alone.

- cause: job.waiting
  means: >-
    The job is in Slurm's queue, or Slurm has suspended it. No rank runs, so there is nothing to probe.
  signs: >-
    With --slurm-job, scontrol shows the job as pending, configuring or suspended. Its reason tells a busy cluster
    from a request that can never be met.
  looks_like: >-
    A job that Slurm has requeued waits too, and its output ends where the last run did. What ended that run goes first.
  limits: >-
    Slurm gives one reason at a time, and another may follow it. The expected start assumes that every job runs to its
    time limit.
