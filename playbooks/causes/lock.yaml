- id: job.stale-lock
  title: Ranks wait for a build that nobody runs
  advice:
    - kind: test
      text: TODO
