- symptom: run-hang
  title: Mid-run hang
  signs: The job ran for a while, then stopped or timed out.
  steps:
    - {id: "1.1", like: "1.1", next: "1.2", branches: {nothing: {to: end, because: there is no job and no log to look at}}}
    - {id: "1.2", like: "1.2", rule: activity, next: "2.1"}

    - id: "2.1"
      title: Did a rank die first?
      checks: The first exception, out-of-memory error, signal or Xid, and which rank it belongs to.
      why: The others wait for a dead rank until their watchdogs fire. torchrun's "root cause" is often one of them.
      rule: deaths
      facts: [logs, jobs, kernel]
      causes: [job.rank-crashed, job.gpu-oom, job.host-oom, job.killed, gpu.fault]
      commands:
        - grep -n -m5 -E 'Traceback|out of memory|Killed|signal|CANCELLED' {log}
        - grep -n -m5 -E 'Traceback|out of memory|Killed|signal|CANCELLED' LOG
      next: "3.1"

    - id: "3.1"
      title: Whom do watchdogs wait for?
      checks: The sequence numbers and operations in PyTorch's timeouts, by process group.
      why: A rank that times out was waiting. The culprit is the one that is behind, or says nothing.
      rule: watchdogs
      facts: [logs]
      causes: [collective.rank-absent, collective.mismatch]
      commands:
        - grep -E 'Watchdog caught|ast enqueued' {log}
        - grep -E 'Watchdog caught|ast enqueued' LOG
      next: "3.2"

    - id: "3.2"
      title: What do flight recorders show?
      checks: The unfinished collectives in each rank's dump, followed from one process group to the next.
      why: A rank that is missing from one group may only be waiting in another.
      rule: recorders
      facts: [logs]
      causes: [collective.rank-absent, collective.mismatch, gpu.fault]
      commands:
        - ls -l /tmp/nccl_trace_rank_* ~/.cache/torch/*_trace_rank_*
      next: "3.3"

    - id: "3.3"
      title: What does RAS report?
      checks: NCCL's own count of each rank's operations, asked twice.
      why: Counts differ in a healthy job too, so only a gap that does not move is a hang. A query can kill a rank of NCCL 2.26.
      rule: ras
      facts: [logs, jobs, ras]
      causes: [collective.rank-absent, collective.mismatch, job.rank-crashed]
      commands:
        - grep -m1 'NCCL version' {log}; ss -ltnp 'sport = 28028'
        - grep -m1 'NCCL version' LOG; ss -ltnp 'sport = 28028'
      next: "3.4"

    - id: "3.4"
      title: Where do the COLL lines end?
      checks: The last collectives that each rank logged, with their counts and data types.
      why: NCCL does not compare its ranks' arguments. It waits, or returns wrong data.
      rule: calls
      facts: [logs]
      causes: [collective.rank-absent, collective.mismatch]
      commands:
        - grep opCount {log} | tail -20
        - grep opCount LOG | tail -20
      next: "4.1"

    - id: "4.1"
      title: What is each rank doing?
      checks: The states of each rank's threads, what they wait for, and which GPU is idle.
      why: A rank that waits in NCCL keeps its GPU and a core busy. The quiet one is the culprit.
      rule: processes
      facts: [jobs, load, usage, ras, builds]
      causes: [collective.rank-absent, storage.hung, job.stale-lock]
      commands:
        - ps -eLo pid,stat,pcpu,wchan:24,comm | grep -E 'python|pt_'
      next: "4.2"

    - id: "4.2"
      title: Whose stack differs?
      checks: Dumps from py-spy, with identical stacks taken together.
      why: Victims all stand in the same collective. The culprit's stack says what it does instead.
      rule: stacks
      facts: [logs]
      causes: [collective.rank-absent, job.stale-lock]
      commands:
        - py-spy dump --nonblocking --pid PID
      next: "5.1"

    - id: "5.1"
      title: Did the path between them break?
      checks: Links that went down or flapped since the job started, and the peer that RDMA errors point at.
      why: When every rank is in the same collective, the data is not arriving.
      rule: hang-path
      facts: [logs, kernel, rdma, counters]
      causes: [rdma.link-flap, rdma.port-down, rdma.retry-exceeded, net.interface-down]
      commands:
        - sudo dmesg -T | grep -iE 'link (is )?(down|up)|lost carrier'
      next: "5.2"

    - {id: "5.2", like: "5.1", next: "5.3"}
    - {id: "5.3", like: "8.2", next: "5.4"}
    - {id: "5.4", like: "8.3", next: "6.1"}

    - id: "6.1"
      title: Does traffic bypass NCCL?
      checks: Whether the job uses vLLM's custom all-reduce or NVSHMEM.
      why: NCCL knows nothing of that traffic, so a healthy NCCL does not clear it.
      rule: bypass
      facts: [logs, jobs]
      commands:
        - grep -m3 -iE 'custom.all.?reduce|nvshmem' {log}
        - grep -m3 -iE 'custom.all.?reduce|nvshmem' LOG
      next: "7.1"

    - {id: "7.1", like: "9.1", next: end}
