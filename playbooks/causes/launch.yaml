- id: launch.missing-ranks
  title: Some ranks never joined
  owner: user
  advice:
    - kind: test
      where: anywhere
      text: Read why that pod's command ended before it had joined the others.
      command: kubectl logs -n {namespace} {pod} -c {pod_container} --tail 100
    - kind: test
      when: unproven
      where: other-nodes
      text: Run unstick on the job's other nodes. The one that lacks a rank, or cannot connect, will say so.
      command: unstick check
      launchers:
        slurm: unstick check --slurm-job {slurm_job}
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
  owner: user
  explains: [launch.duplicate-gpu, launch.missing-ranks, job.rank-crashed]
  advice:
    - kind: fix
      where: anywhere
      text: Start {gpus} ranks on {this_node}, one for each GPU that the job can see, or give the job more GPUs.
      command: torchrun --nproc-per-node {gpus} ...
      launchers:
        slurm: srun --ntasks-per-node {gpus} ...
        mpi: mpirun -N {gpus} ...
    - kind: fix
      unless: gpus
      text: Start one rank for each GPU that the job can see. CUDA_VISIBLE_DEVICES, the scheduler or the container may hide some.
      command: nvidia-smi -L; echo "$CUDA_VISIBLE_DEVICES"

- id: launch.duplicate-rank
  title: Two processes claim one rank
  owner: user
  explains: [launch.missing-ranks]
  advice:
    - kind: fix
      text: Only one process may have rank {value}. Give each node its own node rank, and end any earlier job that is left.
      command: pgrep -af 'torchrun|torch.distributed'
    - kind: fix
      unless: value
      text: Give each node its own node rank, and end any earlier job that still uses the same master port.
      command: pgrep -af 'torchrun|torch.distributed'

- id: launch.duplicate-gpu
  title: Two ranks use one GPU
  owner: user
  advice:
    - kind: fix
      where: anywhere
      text: Several ranks took GPU {gpu}. Have each select its own before it first calls NCCL.
      command: 'torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))  # in Python'
    - kind: fix
      unless: gpu
      where: anywhere
      text: Have each rank select its own GPU before it first calls NCCL.
      command: 'torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))  # in Python'
    - kind: test
      text: Check that the node has a GPU for each of its ranks.
      command: nvidia-smi -L

- id: launch.version-mismatch
  title: The job's libraries are missing or do not match
  owner: user
  explains: [launch.config-mismatch, launch.missing-ranks, launch.duplicate-rank]
  advice:
    - kind: fix
      text: Install the library that the program was built with, or add the folder of {missing_library} to LD_LIBRARY_PATH.
    - kind: fix
      text: Give every node the same image or environment, so that all load NCCL {version}.
    - kind: test
      where: stated
      text: See which library a rank has loaded, on each node. LD_LIBRARY_PATH often picks another than expected.
      command: grep -m1 libnccl /proc/PID/maps

- id: launch.config-mismatch
  title: The ranks are set up differently
  owner: user
  explains: [launch.missing-ranks]
  advice:
    # A launcher overwrites WORLD_SIZE, and the size that most ranks have need not be the right one.
    - kind: fix
      when: variable=WORLD_SIZE
      text: Give the launcher the same number of nodes, and of ranks a node, on every node, and restart the job.
    - kind: fix
      unless: variable=WORLD_SIZE
      text: Give {variable} the same value on every rank, and restart the job.
      set: ["{variable}={value}"]
    - kind: test
      text: Compare the job's world size and NCCL variables, and nccl.conf, between the nodes.
      command: grep -zE '^(NCCL_|WORLD_SIZE)' /proc/{pid}/environ | sort -z | xargs -0n1; grep -s . /etc/nccl.conf
    - kind: test
      unless: pid
      where: stated
      text: Compare the world size, the NCCL variables and nccl.conf between the nodes. Put this in the launch script.
      command: env | grep -E '^(NCCL_|WORLD_SIZE)' | sort; grep -s . /etc/nccl.conf

- id: launch.invalid-setting
  title: A setting is not valid
  owner: user
  advice:
    - kind: fix
      text: Correct {refused_flag} in the launch command, or have the program accept it.
    - kind: fix
      text: Start the job with torchrun, or set {launcher_variable} along with the rest of RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT.
    - kind: fix
      text: Set it as NCCL reads it, and restart the job.
      set: ["{variable}={correct}"]
    - kind: fix
      unless: correct
      text: Correct or remove {variable}. An image or /etc/nccl.conf may be what sets it.
      command: env | grep {variable}; grep -s {variable} /etc/nccl.conf ~/.nccl.conf
    - kind: test
      unless: variable
      text: List NCCL's settings, and run without those that you did not choose. An image or nccl.conf may set some.
      command: env | grep ^NCCL_; grep -s . /etc/nccl.conf ~/.nccl.conf
