- id: job.stale-lock
  title: Ranks wait for a build that nobody runs
  owner: user
  explains: [collective.rank-absent, collective.straggler]
  advice:
    - kind: fix
      text: If other nodes share this folder, first make sure that none runs ninja or nvcc. Then remove the lock. Restart the job if the ranks fail to load the extension.
      command: rm {lock}
    - kind: test
      text: Find the lock. If no node of the job runs ninja or nvcc, remove it and start again.
      command: find {build_root} -name lock
    - kind: test
      unless: lock
      text: A killed build leaves its lock behind. If no node of the job runs ninja or nvcc, remove it and start again.
      command: find ~/.cache/torch_extensions -name lock
    - kind: workaround
      where: anywhere
      text: Give each run a build folder of its own, on a local disk.
      command: export TORCH_EXTENSIONS_DIR=$(mktemp -d)
