# Step 3.3 has no prompt: on NCCL 2.26 a query of RAS can kill a rank.
- id: first-failure
  steps: [run-hang 2.1]
  command: "grep -m5 -iE 'error: |timeout:|signal|kill|cancel|calloc' LOG"
  look: >-
    LOG is the job's output. Take the first answer that fits, leaving out ChildFailedError and all that follows a timeout.
    Pasting the end of the log says more.
  text: What went wrong first?
  answers:
    - {id: gpu-memory, label: "CUDA out of memory, or: Failed to CUDA calloc", finds: job.gpu-oom}
    - {id: host-memory, label: "oom-kill or OOMKilled, or a SIGKILL that nothing leads up to", finds: job.host-oom}
    - {id: cancelled, label: "CANCELLED or death signal, while the job was still working", finds: job.killed}
    - {id: gpu-error, label: An uncorrectable ECC or NVLink error, finds: gpu.fault}
    - {id: mismatch, label: Detected mismatch between collectives, finds: collective.mismatch}
    - {id: own-error, label: "SIGSEGV, or a fatal error not about NCCL, a connection or a timeout", finds: job.rank-crashed}
    - {id: peer-gone, label: "Connection closed or reset, or: remote process exited", suspects: [job.rank-crashed, job.host-oom, job.killed]}
    - id: waited
      label: "A timeout, a dump signal, another NCCL error, or nothing"
      doubts: [job.rank-crashed, job.gpu-oom, job.host-oom, job.killed]

- id: kernel-oom-kill
  steps: [run-hang 2.1]
  command: sudo dmesg -T | grep 'Killed process'
  look: The time of each line, and the name in brackets. Ask on the node that failed first. The lines can be pasted.
  text: Did the kernel kill a process of the job?
  answers:
    - {id: during-job, label: "Yes: the job's program, at about the time that it stopped", finds: job.host-oom}
    - {id: unrelated, label: "Only other programs, or before the job started", doubts: [job.host-oom]}
    - {id: nothing, label: Nothing is printed, doubts: [job.host-oom]}

- id: watchdog-timeouts
  steps: [run-hang 3.1]
  command: grep -oh 'Rank [0-9]*. Watch.*Timeout' LOG | sort -uV
  look: >-
    LOG is every rank's output. A rank that is listed was only waiting, so look for a number that is missing. Then compare
    the lines. They can be pasted. If it prints nothing, choose "Don't know".
  text: Which ranks timed out, and in what?
  answers:
    - {id: other-operation, label: "One SeqNum has two OpTypes, neither SEND nor RECV", finds: collective.mismatch}
    - {id: other-size, label: One SeqNum of an ALLREDUCE or BROADCAST has two sizes (NumelIn), finds: collective.mismatch}
    - {id: all-but-few, label: "All the job's ranks but one or two, in the same SeqNum", finds: collective.rank-absent}
    - id: all-alike
      label: Every rank of the job, and the lines are alike
      suspects: [rdma.port-down, rdma.link-flap, net.interface-down, gpu.fault]
    - {id: other-numbers, label: The ranks show different SeqNums, suspects: [collective.mismatch, collective.rank-absent]}
    - {id: few, label: Only a few of the job's ranks, suspects: [collective.rank-absent]}

- id: ranks-not-joined
  steps: [run-hang 3.1]
  command: grep -m3 -E "t join coll|pass monitored|Timed out wait" LOG
  look: PyTorch names the late ranks only in a desync report or a monitored barrier. Gloo says only that it waited.
  text: Does PyTorch say who is late?
  answers:
    - {id: named, label: "Ranks didn't join a collective, or failed to pass monitoredBarrier", finds: collective.rank-absent}
    - {id: gloo-waited, label: Timed out waiting for a send or recv operation, suspects: [collective.rank-absent, collective.mismatch]}
    - {id: nothing, label: "Nothing, or something else", doubts: [collective.rank-absent]}

- id: last-collective-calls
  steps: [run-hang 3.4]
  command: grep opCount LOG | tail -8
  look: >-
    Each rank's last line: the operation, opCount, count and datatype. Leave out Send and Recv. With a file for each rank,
    run it on each. The lines can be pasted. If it prints nothing, choose "Don't know".
  text: How do the ranks' last calls compare?
  answers:
    - {id: other-arguments, label: "The same opCount (not 0), with another operation, count or datatype", finds: collective.mismatch}
    - {id: one-behind, label: "One rank ends on a lower opCount, and stays there", finds: collective.rank-absent}
    - {id: alike, label: "They are alike, or opCount is always 0", doubts: [collective.mismatch, collective.rank-absent]}

- id: rank-states
  steps: [run-hang 4.1]
  command: top -bn1 -w99 | grep NAME
  look: >-
    NAME is the ranks' program, such as python or pt_main. The lone letter is the state, and the number after it is CPU use.
    Leave out the launcher and data loaders. Run it three times, on each node. If the job has ended, choose "Don't know".
  text: What are the ranks doing?
  answers:
    - {id: stopped, label: One is in state T or t, finds: collective.rank-absent}
    - {id: gone, label: "One is in state Z, or there are too few ranks", finds: job.rank-crashed}
    - {id: blocked, label: One is in state D every time, suspects: [storage.hung, gpu.fault]}
    - {id: one-quiet, label: "One rank stays near 0 CPU, while the others are near 100 or more", finds: collective.rank-absent}
    - {id: all-quiet, label: All are near 0 CPU, suspects: [job.stale-lock, storage.hung, collective.rank-absent]}
    - {id: all-busy, label: All are near 100 or more, doubts: [job.rank-crashed, storage.hung, job.stale-lock]}

- id: idle-gpu-in-hang
  steps: [run-hang 4.1]
  command: nvidia-smi dmon -s u -c 1
  look: The sm column, for the job's GPUs only. A GPU that waits in NCCL shows 100. Run it three times, on each node.
  text: Is one GPU idle?
  answers:
    - {id: one-idle, label: "The same one or two stay at 0, while the others stay at 100", finds: collective.rank-absent}
    - {id: all-waiting, label: All stay at 100, doubts: [collective.rank-absent]}
    - {id: all-idle, label: All stay at 0, suspects: [job.stale-lock, storage.hung]}
    - {id: no-reply, label: "The command hangs, or says that a GPU is lost", suspects: [gpu.fault]}

- id: python-stacks
  steps: [run-hang 4.2]
  command: sudo py-spy dump --nonblocking -p PID | head
  look: >-
    The first lines under "Thread", for each rank's PID. Keep --nonblocking: without it the rank is paused.
    Whole dumps can be pasted.
  text: Where do the ranks stand?
  answers:
    - {id: build-lock, label: "In wait (file_baton.py), and no compiler runs on any node", finds: job.stale-lock}
    - {id: one-elsewhere, label: "One stays in other code, the rest in a collective or synchronize", finds: collective.rank-absent}
    - {id: other-collectives, label: In different collectives, suspects: [collective.mismatch]}
    - {id: alike, label: All in the same collective or synchronize, rules_out: [job.stale-lock]}

- id: rdma-events-logged
  steps: [run-hang 5.1]
  command: grep -m5 -E 'async.*event|Got completion' LOG
  look: The words after "event", or the number after "error" or "status". The lines can be pasted.
  text: What did the RDMA adapter report?
  answers:
    - {id: flap, label: "port error, and later port active", finds: rdma.link-flap}
    - {id: down, label: "port error, and no port active after it", finds: rdma.port-down}
    - {id: retries, label: "A completion with 12, or RETRY_EXC_ERR", finds: rdma.retry-exceeded, suspects: [job.rank-crashed]}
    - {id: nothing, label: "Nothing, or something else", doubts: [rdma.link-flap, rdma.port-down, rdma.retry-exceeded]}

- id: kernel-link-events
  steps: [run-hang 5.1]
  command: sudo dmesg -T | grep -iE 'link (is )?(down|up)|carrier'
  look: Only lines about the training network, since the job started. Every link comes up at boot. The lines can be pasted.
  text: Did a link go down during the job?
  answers:
    - {id: flap, label: "One went down, and came up again", finds: rdma.link-flap}
    - {id: rdma-down, label: An RDMA port (mlx5 or ib) went down and stayed down, finds: rdma.port-down}
    - {id: interface-down, label: Another interface of the job's went down and stayed down, finds: net.interface-down}
    - {id: unrelated, label: "Only older lines, or other links, or nothing", doubts: [rdma.link-flap, rdma.port-down, net.interface-down]}

- id: traffic-outside-nccl
  steps: [run-hang 6.1]
  command: grep -m3 -iE 'custom.?all.?reduce|nvshmem' LOG
  look: Whether either is in use. A line that says "disabled", or disable_custom_all_reduce=True, means that it is not.
  text: Does the job communicate outside NCCL?
  answers:
    - {id: in-use, label: A custom all-reduce or NVSHMEM is in use, suspects: [collective.bypass]}
    - {id: unused, label: "It is disabled, or nothing is printed", doubts: [collective.bypass]}

- id: flight-recorder-report
  steps: [run-hang 3.2]
  command: torchfrtrace DIR -p PREFIX 2>&1 | grep -iE 'missing|mismatch'
  look: >-
    DIR holds every rank's dump from this hang, and PREFIX is their name without the number, such as nccl_trace_rank_.
    The tool comes with PyTorch, and cannot read Gloo's dumps.
  text: What does it report?
  answers:
    - {id: mismatch, label: "A MISMATCH of TYPE, DTYPE, or SIZE_OR_SYNTAX", finds: collective.mismatch}
    - {id: missing, label: "missing ranks, with their numbers", finds: collective.rank-absent}
    - {id: state, label: COLLECTIVE_STATE_MISMATCH, suspects: [gpu.fault, collective.rank-absent]}
    - {id: nothing, label: "Nothing is printed, or there are no dumps", doubts: [collective.mismatch, collective.rank-absent]}
