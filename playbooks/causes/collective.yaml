- id: collective.rank-absent
  title: A live rank takes no part
  owner: user
  explains: [collective.straggler]
  advice:
    - kind: fix
      text: Find who stopped it (Ctrl-Z, a debugger, a suspended job), then let it go on.
      command: kill -CONT {stopped_pid}
    - kind: test
      when: record
      text: Run again with the flight recorder on, and give unstick its dumps. They show who is missing.
      set: [TORCH_NCCL_TRACE_BUFFER_SIZE=2000, TORCH_NCCL_DUMP_ON_TIMEOUT=1]
    - kind: fix
      text: Find why only it is in {seen}, or why that takes so long.
    - kind: test
      unless: seen
      where: stated
      text: While it hangs, see what rank {culprit} does instead. Run this on {culprit_host}.
      command: py-spy dump --nonblocking --pid {culprit_pid}
    - kind: test
      unless: culprit_pid stopped_pid
      text: While it hangs, see what the absent rank does instead.
      command: py-spy dump --nonblocking --pid PID
    - kind: test
      where: stated
      text: Compare with rank {victim}, which waits. Run this on {victim_host}.
      command: py-spy dump --nonblocking --pid {victim_pid}
    - kind: fix
      unless: stopped_pid
      text: Look for what only some ranks do, such as saving, evaluating, a slow read, or running out of batches first.

- id: collective.mismatch
  title: Ranks call different collectives
  owner: user
  explains: [collective.rank-absent, collective.straggler]
  advice:
    - kind: fix
      unless: unproven
      text: Make every rank call the same collectives in the same order, with the same sizes and types. Look for a branch on the rank or its data.
    - kind: test
      unless: compared
      text: Have PyTorch compare the ranks' calls. It stops at the first that differs, with a traceback, and slows the job.
      set: [TORCH_DISTRIBUTED_DEBUG=DETAIL]
