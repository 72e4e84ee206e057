- id: collective.rank-absent
  title: A live rank takes no part
  explains: [collective.straggler]
  advice:
    - kind: fix
      text: Find who stopped it (Ctrl-Z, a debugger, a suspended job), then let it go on.
      command: kill -CONT {stopped_pid}
    - kind: test
      text: See what the rank is doing instead.
      command: py-spy dump --pid PID

- id: collective.mismatch
  title: Ranks call different collectives
  advice:
    - kind: test
      text: TODO
