- id: launch.missing-ranks
  title: Some ranks never joined
  advice:
    - kind: test
      when: unproven
      text: Run unstick on the job's other nodes. The one that lacks a rank, or cannot connect, will say so.
      command: unstick check
      launchers:
        slurm: srun --overlap --jobid {slurm_job} --ntasks-per-node 1 -l unstick check
        kubernetes: kubectl get pods -o wide
    - kind: fix
      unless: unproven
      text: Find why those ranks ended or never began, then restart the job. The others would wait for ever.
      command: sudo dmesg -T | grep -iE 'killed process|segfault|xid' | tail
      launchers:
        slurm: sacct -j {slurm_job} -o JobID,NodeList,State,ExitCode
        docker: docker logs --tail 100 {container}
        kubernetes: kubectl get pods -o wide
    - kind: fix
      text: Check that the launcher starts as many processes on each node as the world size counts on.

- id: launch.too-many-ranks
  title: There are more ranks than GPUs
  advice:
    - kind: test
      text: TODO

- id: launch.duplicate-rank
  title: Two processes claim one rank
  advice:
    - kind: test
      text: TODO

- id: launch.duplicate-gpu
  title: Two ranks use one GPU
  advice:
    - kind: test
      text: TODO

- id: launch.version-mismatch
  title: The ranks run different NCCL releases
  advice:
    - kind: test
      text: TODO

- id: launch.config-mismatch
  title: The ranks are set up differently
  advice:
    - kind: test
      text: TODO

- id: launch.invalid-setting
  title: A setting is not valid
  advice:
    - kind: test
      text: TODO
