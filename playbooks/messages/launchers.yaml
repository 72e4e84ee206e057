# Open MPI, MPICH's Hydra, srun, DeepSpeed, and the ssh below them. See store.yaml for the ids.

- id: lookup-launcher
  literals: [Could not resolve hostname, "Unable to resolve ", unable to get host address for]
  pattern: '(?:ssh: Could not resolve hostname |srun: error: .*Unable to resolve .|unable to get host address for )(?P<master>[\w.-]+)'
  example: "ssh: Could not resolve hostname node9: Name or service not known"
  suspects: [rendezvous.name-resolution]
  summaries:
    - The launcher cannot resolve "{master}".
    - The launcher cannot resolve a node's name.

- id: absent-daemons
  literals: [unable to reliably start one or more daemons, daemon has unexpectedly failed after launch, ssh exited with exit code 255, "Task launch for ", was not reachable via ssh]
  pattern: 'ORTE|PRTE|ssh exited|srun: error: Task launch for .* failed|Error: Using hostfile'
  example: "ORTE was unable to reliably start one or more daemons."
  symptom: init-hang
  suspects: [launch.missing-ranks, net.firewall]
  summaries: [The launcher could not start its processes on another node.]

- id: launcher-too-few-slots
  cause: launch.too-many-ranks
  literals: [There are not enough slots available, "Error: No slot '", More processors requested than permitted]
  example: "There are not enough slots available in the system to satisfy the 16"
  confidence: likely
  summaries: [The launcher was asked for more ranks than its hosts have slots.]

- id: mpi-no-connection
  literals: [A process or daemon was unable to complete a TCP connection, Open MPI failed to TCP connect to a peer, does not know how to route a message]
  example: "A process or daemon was unable to complete a TCP connection"
  symptom: init-hang
  suspects: [net.firewall, net.wrong-interface, net.no-route]
  summaries: ["Open MPI cannot connect its nodes. It tries every interface, unless btl_tcp_if_include and oob_tcp_if_include name one."]

- id: mpi-wrong-peer
  cause: net.wrong-interface
  literals: [received unexpected process identifier, Open MPI accepted a TCP connection from what appears]
  example: "[btl_tcp_endpoint.c:626:mca_btl_tcp_endpoint_recv_connect_ack] received unexpected process identifier [[1,1],0]"
  confidence: likely
  summaries: ["Open MPI called an address that every node has, such as a container bridge's. Set btl_tcp_if_include too."]

- id: horovod-no-common-interface
  cause: net.no-interface
  literals: [Unable to find a set of common task-to-task]
  example: "Exception: Unable to find a set of common task-to-task communication interfaces: [(0, {'lo': [('127.0.0.1', 4521)]})]"
  confidence: likely
  suspects: [net.firewall]
  summaries: ["horovodrun found no interface that has the same name on every node and reaches the others. Name one with --network-interface."]

- id: horovod-no-connection
  literals: [Horovod was unable to connect to, Horovodrun was unable to connect to]
  example: "NoValidAddressesFound: Horovod was unable to connect to horovod task service #1 on any of the following addresses"
  symptom: init-hang
  suspects: [net.firewall, net.wrong-interface, net.no-interface]
  summaries: ["horovodrun reached a node over ssh, but on none of that node's addresses."]

- id: absent-horovod
  literals: ["Timed out waiting for tasks to start", ssh not successful for host, could not connect to some hosts via ssh]
  example: "Exception: Timed out waiting for tasks to start. Please check connectivity between servers."
  symptom: init-hang
  suspects: [launch.missing-ranks, net.firewall]
  summaries: [horovodrun could not start its processes on another node.]

- id: mpi-without-pmi
  cause: launch.invalid-setting
  literals: [OMPI was not built with SLURM, "launched using "]
  pattern: 'OMPI was not built with SLURM|appears to have been direct launched using'
  example: "but OMPI was not built with SLURM's PMI support and therefore cannot"
  confidence: likely
  summaries: ["srun and this Open MPI have no PMI in common. Try srun --mpi=pmix."]

- id: lightning-disagrees-with-slurm
  cause: launch.config-mismatch
  literals: ["in Lightning, but the number of", "in Lightning, but the product"]
  example: "ValueError: You set `devices=8` in Lightning, but the number of tasks per node configured in SLURM `--ntasks-per-node=1` does not match."
  confidence: likely
  summaries: [Lightning's devices and num_nodes must equal Slurm's --ntasks-per-node and --nodes.]

- id: ucx-retries-exceeded
  cause: rdma.retry-exceeded
  literals: [Transport retry count exceeded on]
  pattern: 'exceeded on (?P<device>\w+):'
  example: "UCX  ERROR Transport retry count exceeded on mlx5_0:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)"
  confidence: likely
  effect: true
  symptom: run-hang
  suspects: [rdma.wrong-gid, rdma.cross-rail]
  summaries: ["RDMA packets from {device} got no answer.", RDMA packets got no answer.]

- id: parallel-sizes-do-not-fit
  cause: launch.invalid-setting
  literals: [") is not divisible by", "be divisible by tensor parallel size", Check batch related parameters, Mesh should not be bigger than]
  pattern: 'Error: (?:(?:decoder )?world.size \(|Total number of attention heads|Check batch related|Mesh should)'
  example: "RuntimeError: world_size (12) is not divisible by tensor_model_parallel_size (8) x pipeline_model_parallel_size (1)"
  confidence: likely
  suspects: [launch.missing-ranks]
  summaries: ["The job's parallel or batch sizes do not fit its number of ranks or its model."]

- id: launcher-cannot-pin
  cause: rdma.memlock
  literals: [Please set max locked memory, Failure to post internal receive buffers]
  example: "UCX  ERROR ibv_reg_mr(address=0x7f00, length=37748736) failed: Cannot allocate memory : Please set max locked memory (ulimit -l) to 'unlimited'"
  confidence: likely
  summaries: ["The network library cannot pin its buffers, as when the limit on locked memory is low."]

- id: launcher-rank-failed
  literals: ["failed (exitcode: ", exits with return code = , exited with non-zero status, ": Exited with exit code ", ProcessExitedException]
  example: "failed (exitcode: 1) local_rank: 0 (pid: 4021) of binary: /usr/bin/python"
  symptom: run-hang
  effect: true
  summaries: ["A rank ended with an error. The launcher names the first that it noticed, which may be a victim."]

- id: process-died
  literals: [Segmentation fault, Aborted (core dumped), terminate called after throwing, " exited on signal ", oom-kill event, oom_kill event, " Killed      ", Fatal Python error]
  example: "mpirun noticed that process rank 2 with PID 0 on node node1 exited on signal 9 (Killed)."
  fallback: true
  symptom: run-hang
  effect: true
  summaries: [A process crashed or was killed.]

- id: slurm-cannot-kill
  literals: [DUE TO JOB NOT ENDING WITH SIGNALS]
  example: "slurmstepd: error: *** STEP 812.0 STEPD TERMINATED ON node1 AT 2026-03-01T10:02:00 DUE TO JOB NOT ENDING WITH SIGNALS ***"
  symptom: run-hang
  suspects: [storage.hung, gpu.fault]
  effect: true
  summaries: ["A process outlived SIGKILL, so it was blocked in the kernel, most often by a file system or a GPU's driver."]

- id: pod-evicted-for-memory
  cause: job.host-oom
  literals: ["The node was low on resource: memory"]
  example: "Message: The node was low on resource: memory."
  confidence: likely
  symptom: run-hang
  summaries: [Kubernetes evicted a pod because its node was short of memory.]

- id: pod-evicted-for-disk
  cause: job.killed
  literals: ["The node was low on resource: ephemeral-storage", Pod ephemeral local storage usage exceeds]
  example: "Message: The node was low on resource: ephemeral-storage."
  confidence: likely
  symptom: run-hang
  summaries: [Kubernetes evicted a pod because local storage ran short. Write checkpoints and caches to a volume.]
