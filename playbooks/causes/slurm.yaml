- id: job.waiting
  title: Slurm is not running the job
  owner: user
  explains: [collective.rank-absent, launch.missing-ranks]
  advice:
    - kind: fix
      when: held
      where: anywhere
      text: Release it, once what it was held for is mended.
      command: scontrol release {slurm_job}
    - kind: fix
      when: held_by_admin
      text: Ask an administrator why it is held. Only they can release it.
    - kind: test
      when: dependency
      where: anywhere
      text: See which job it depends on, and how that one fares.
      command: squeue -j {slurm_job} -o '%i %E'
    - kind: test
      when: no_nodes
      where: anywhere
      text: See which nodes are out of service or reserved. A shorter time limit may fit before a reservation.
      command: sinfo -R; scontrol show reservation
    - kind: fix
      when: too_much
      where: anywhere
      text: Submit it again within its partition's and its QOS's limits. Waiting will not help.
      command: scontrol show partition
    - kind: test
      unless: slurm_job
      where: anywhere
      text: See why Slurm holds the job back, and when it expects to start it.
      command: squeue --me --start
    - kind: test
      when: limit
      where: anywhere
      text: Compare the limit with what your other jobs hold. It starts when enough of them have ended.
      command: sacctmgr show qos format=Name,MaxJobsPU,MaxTRESPU%30,GrpTRES%30; squeue --me
    - kind: test
      when: suspended
      where: anywhere
      text: See whether a job of higher priority has its nodes. If none has, ask an administrator to resume it.
      command: squeue --states=running,suspended -o '%i %P %T %N'
    - kind: test
      unless: suspended
      where: anywhere
      text: See when Slurm expects to start it. Fewer nodes or a shorter time limit often start sooner.
      command: squeue --start -j {slurm_job}

- id: host.drained
  title: Slurm has a node of the job out of service
  owner: admin
  advice:
    - kind: test
      where: anywhere
      text: Read why, and who or what said so. A health check usually names the part that failed.
      command: scontrol show node {node}
    - kind: workaround
      text: If the job has stopped, run it again. Slurm gives no new job a node that is out of service.
