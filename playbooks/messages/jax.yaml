# JAX's coordination service, which is its rendezvous. See store.yaml for the ids.

- id: absent-jax-tasks
  literals: [Barrier timed out, "Timed out task names", "of tasks that reached the barrier", waited too long for some tasks to show up]
  pattern: 'PjRT_Client_Connect|[Ii]nit_barrier|Wait_for_all_tasks_to_register|cluster_register|tasks to show up'
  example: "DEADLINE_EXCEEDED: Barrier timed out. Id: [Init]Wait_for_all_tasks_to_register::0. # of tasks that reached the barrier: 1/2."
  symptom: init-hang
  suspects: [launch.missing-ranks, rendezvous.unreachable]
  summaries: [Fewer processes reached JAX's coordinator than num_processes asks for.]

- id: absent-jax-topology
  literals: [Getting local topologies failed, "GetKeyValue() timed out with key"]
  pattern: 'local.topolog'
  example: "INTERNAL: Getting local topologies failed: Error 1: GetKeyValue() timed out with key: cuda:local_topology/cuda/1 and duration: 2m"
  symptom: init-hang
  suspects: [launch.missing-ranks, job.rank-crashed]
  summaries: [A process joined JAX's coordinator and never reported its GPUs.]

- id: unreached-jax
  literals: [CoordinationService/RegisterTask, Failed to connect to distributed JAX controller, "Connect() timed out after"]
  pattern: 'RegisterTask|JAX controller|DEADLINE_EXCEEDED'
  example: "DEADLINE_EXCEEDED: Deadline Exceeded. RPC: /tensorflow.CoordinationService/RegisterTask"
  fallback: true
  symptom: init-hang
  suspects: [rendezvous.unreachable, launch.missing-ranks, net.firewall]
  summaries: ["A process could not register with JAX's coordinator. gRPC also obeys http_proxy, so check that it is unset."]

- id: lookup-grpc
  literals: [DNS resolution failed for, "errors resolving "]
  pattern: '(?:DNS resolution failed for|UNAVAILABLE.*errors resolving) (?P<master>[\w.-]+):(?P<master_port>\d{4,5})\b'
  example: "UNAVAILABLE: DNS resolution failed for node9:1234: C-ares status is not ARES_SUCCESS"
  suspects: [rendezvous.name-resolution]
  summaries:
    - The coordinator's name "{master}" does not resolve.
    - The coordinator's name does not resolve.

- id: taken-grpc
  literals: [No address added out of total, Failed to add port to server, Failed to start the grpc server]
  pattern: '(?:resolved for .[^ ]*:|specified port is )(?P<master_port>\d+)|Address already in use'
  example: "Failed to add port to server: No address added out of total 1 resolved for '[::]:1234'"
  suspects: [rendezvous.port-in-use]
  summaries:
    - The coordinator cannot listen on port {master_port}. Most often another process already does.
    - "The coordinator cannot listen on its port, because another process already does."

- id: jax-task-twice
  cause: launch.duplicate-rank
  literals: [tried to connect with a different incarnation, Duplicate task registration]
  example: "ABORTED: /job:jax_worker/replica:0/task:1 unexpectedly tried to connect with a different incarnation. It has likely restarted."
  confidence: likely
  summaries: ["Two processes gave JAX's coordinator the same process_id, or one was restarted alone."]

- id: jax-task-unexpected
  cause: launch.config-mismatch
  literals: [Unexpected task registered]
  example: "INVALID_ARGUMENT: Unexpected task registered with task_name=/job:jax_worker/replica:0/task:4"
  confidence: likely
  summaries: [A process has a process_id past the coordinator's num_processes.]

- id: jax-setting-missing
  cause: launch.invalid-setting
  literals: [coordinator_address should be defined, Number of processes must be defined, process id of the current process must be defined, num_processes must be nonnegative]
  pattern: 'Error: '
  example: "ValueError: coordinator_address should be defined."
  confidence: confirmed
  summaries: ["jax.distributed.initialize needs a coordinator, a process count and an id below it, from a launcher or from the program."]

- id: jax-task-died
  literals: [stopped sending heartbeats, JAX distributed service detected fatal errors, heartbeat timeout. This indicates that the remote]
  example: "UNAVAILABLE: The following tasks are unhealthy (stopped sending heartbeats): /job:jax_worker/replica:0/task:1"
  symptom: run-hang
  suspects: [job.rank-crashed]
  effect: true
  summaries: [JAX's coordinator ended the job because of another process.]

# XLA first warns that a thread "may be stuck", and often takes that back.
- id: xla-threads-absent
  literals: [Exiting to ensure a consistent program state]
  example: "Termination timeout for `all reduce` of 40 seconds exceeded. Exiting to ensure a consistent program state. Expected 8 threads to join the rendezvous, but only 7 of them arrived on time."
  symptom: run-hang
  suspects: [collective.rank-absent, collective.mismatch]
  summaries: [XLA ended the process because the threads of its GPUs did not all get through a collective.]

- id: met-jax
  literals: [Connected to distributed JAX controller]
  example: "Connected to distributed JAX controller"
  summaries: [The processes have met.]
