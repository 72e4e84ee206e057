# vLLM, SGLang and Ray. See store.yaml for the ids.

- id: serving-too-few-gpus
  cause: launch.too-many-ranks
  literals: [required GPUs exceeds the total number]
  pattern: 'Error.*required GPUs exceeds'
  example: "ValueError: The number of required GPUs exceeds the total number of available GPUs in the placement group."
  confidence: confirmed
  summaries: [The parallel sizes ask for more GPUs than the job can see.]

# A wording that no source bears out is only likely.
- id: serving-short-of-gpus
  cause: launch.too-many-ranks
  literals: [is larger than the number of available GPUs, "is out of bounds", more GPUs than available, is less than total desired GPUs]
  pattern: 'Error.*(?:larger than the number of|local rank \d+ is out of bounds|more GPUs than|total desired GPUs)'
  example: "ValueError: World size (8) is larger than the number of available GPUs (4) in this node."
  confidence: likely
  summaries: [The parallel sizes ask for more GPUs than the job can see.]

- id: absent-ray-resources
  literals: [Waiting for creating a placement group, No available node types can fulfill resource request]
  example: "Waiting for creating a placement group of specs for 70 seconds. specs=[{'GPU': 1.0}, {'GPU': 1.0}]"
  suspects: [launch.missing-ranks, launch.too-many-ranks, net.wrong-interface]
  summaries: ["Ray cannot place the workers: a node has not joined, its GPUs are taken, or VLLM_HOST_IP is not the address that Ray knows."]

- id: absent-ray-placement
  literals: [Cannot provide a placement group of]
  example: "ValueError: Cannot provide a placement group of placement_group_specs=[{'GPU': 1.0}] within 1800 seconds."
  symptom: init-hang
  suspects: [launch.missing-ranks, launch.too-many-ranks, net.wrong-interface]
  summaries: ["Ray could not place the workers: a node has not joined, its GPUs are taken, or VLLM_HOST_IP is not the address that Ray knows."]

- id: vllm-addresses-differ
  cause: net.wrong-interface
  literals: [Every node should have a unique IP address]
  example: "RuntimeError: Every node should have a unique IP address. Got 2 nodes with node ids ['a', 'b'] and 1 unique IP addresses {'192.0.2.1'}."
  confidence: likely
  summaries: ["vLLM and Ray disagree on the nodes' addresses. Set VLLM_HOST_IP on each node to its own address on the shared network."]

- id: vllm-gpu-taken
  cause: job.gpu-oom
  literals: [is less than desired GPU memory utilization, No available memory for the cache blocks]
  pattern: 'Error: '
  example: "ValueError: Free memory on device (3.1/79.2 GiB) on startup is less than desired GPU memory utilization (0.9, 71.3 GiB)."
  confidence: confirmed
  summaries: ["The server finds too little free GPU memory: the model is too large, or another process holds some."]

- id: serving-short-of-memory
  cause: job.gpu-oom
  literals: [larger than the available KV cache, tokens that can be stored in KV cache, Not enough memory. Please try to increase, The memory capacity is unbalanced]
  pattern: 'Error: '
  example: "ValueError: The model's max seq len (32768) is larger than the maximum number of tokens that can be stored in KV cache (9120)."
  confidence: likely
  summaries: ["The server finds too little free GPU memory: the model or its context is too large, or another process holds some."]

- id: vllm-worker-died
  literals: ["died unexpectedly, shutting down"]
  example: "ERROR multiproc_executor.py:149] Worker proc VllmWorker-2 died unexpectedly, shutting down executor."
  symptom: run-hang
  suspects: [job.rank-crashed]
  effect: true
  summaries: ["A worker of the server died. If it left no error above, a signal ended it."]

- id: ray-versions-differ
  cause: launch.version-mismatch
  literals: ["mismatch: The cluster was started with"]
  pattern: 'Error: Version mismatch'
  example: "RuntimeError: Version mismatch: The cluster was started with:"
  confidence: confirmed
  summaries: [This node has another release of Ray or Python than the head.]

- id: serving-engine-failed
  literals: [EngineCore failed to start, Engine core initialization failed, WorkerProc failed to start, WorkerProc initialization failed, Engine process failed to start, Received sigquit from a child process]
  example: "RuntimeError: Engine core initialization failed. See root cause above."
  symptom: init-hang
  effect: true
  summaries: ["A worker of the server failed. This is an effect, so read the first error above it."]

- id: unreached-vllm-front-end
  literals: [Did not receive response from front-end process]
  example: "RuntimeError: Did not receive response from front-end process within 5 minutes"
  symptom: init-hang
  suspects: [rendezvous.unreachable, net.firewall]
  summaries: [An engine got no answer from vLLM's front end at --data-parallel-address.]

- id: sglang-rank-late
  literals: [could finish the model loading, but there are other ranks]
  pattern: 'TP rank \d+ could finish'
  example: "ValueError: TP rank 0 could finish the model loading, but there are other ranks that didn't finish loading."
  symptom: init-hang
  suspects: [job.rank-crashed, collective.rank-absent, job.gpu-oom]
  effect: true
  summaries: [Some ranks never finished loading the model.]

- id: unreached-ray-head
  literals: [Failed to connect to GCS, Unable to connect to GCS, Failed to connect to the GCS]
  pattern: 'GCS(?: \(ray head\))? at (?:address )?(?P<master>[\w.-]+):(?P<master_port>\d+)'
  example: "Failed to connect to GCS at address 192.0.2.1:6379 within 5 seconds."
  suspects: [rendezvous.unreachable, net.firewall]
  summaries:
    - Ray's head, {master}:{master_port}, does not answer.
    - Ray's head does not answer.

- id: unreached-ray
  literals: [Could not find any running Ray instance, "ConnectionError: Could not connect to Ray", ray client connection timeout]
  example: "ConnectionError: Could not find any running Ray instance. Please specify the one to connect to by setting `--address` flag"
  symptom: init-hang
  suspects: [rendezvous.unreachable]
  summaries: [No Ray head answers at the address that the job has.]

- id: taken-ray
  literals: [Ray is trying to start at]
  pattern: 'trying to start at \S+:(?P<master_port>\d+), but is already running'
  example: "ConnectionError: Ray is trying to start at 192.0.2.1:6379, but is already running at 192.0.2.1:6379."
  symptom: init-hang
  suspects: [rendezvous.port-in-use]
  summaries:
    - An earlier Ray head still holds port {master_port}.
    - An earlier Ray head still holds the port.

- id: ray-worker-died
  literals: [The actor died unexpectedly, A worker died or was killed while executing, The actor died because its node has died]
  example: "ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task."
  symptom: run-hang
  suspects: [job.rank-crashed]
  effect: true
  summaries: [A Ray worker died.]

- id: serving-step-timed-out
  literals: ["TimeoutError: RPC call to ", Engine iteration timed out, "Watchdog timeout (self.watchdog_timeout", "RayChannelTimeoutError: "]
  example: "TimeoutError: RPC call to execute_model timed out."
  symptom: run-hang
  suspects: [collective.rank-absent, collective.mismatch, job.rank-crashed]
  effect: true
  summaries: ["The server's workers did not finish a step in time. These lines do not show which one held up the rest."]

- id: met-serving
  literals: [Connected to Ray cluster, Init torch distributed ends, is assigned as DP rank, Application startup complete]
  example: "INFO worker.py:1841 -- Connected to Ray cluster."
  summaries: [This part of start-up is over.]
