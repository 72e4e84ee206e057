# What shows that ranks disagree on a collective. The watchdogs' own lines are parsed in probes/logs/watchdog.go.

- id: gloo-sizes-differ
  cause: collective.mismatch
  literals: ["= op.nbytes. "]
  pattern: op\.preamble\.length
  example: "what():  [enforce fail at gloo/transport/tcp/pair.cc:456] op.preamble.length <= op.nbytes. 4096 vs 4"
  confidence: confirmed
  symptom: run-hang
  summaries: ["Gloo received more data than this rank's call has room for, so the ranks made different calls."]

# After a timeout the other rank's count is 0 or garbage, and proves nothing.
- id: ddp-models-differ
  cause: collective.mismatch
  literals: [DDP expects same model across all ranks, of the same param in process 0]
  pattern: 'has [1-9]\d{0,4} params, while rank \d+ has inconsistent [1-9]\d{0,4} params|appears not to match s'
  example: "RuntimeError: DDP expects same model across all ranks, but Rank 1 has 291 params, while rank 0 has inconsistent 290 params."
  confidence: likely
  symptom: run-hang
  summaries: ["DDP compared the ranks' models, and their parameters differ. Each rank must build the same one."]

- id: ddp-reduction-unfinished
  literals: [Expected to have finished reduction in the prior, LightningModule has parameters that were not used]
  example: "RuntimeError: Expected to have finished reduction in the prior iteration before starting a new one."
  symptom: run-hang
  suspects: [collective.mismatch]
  summaries: ["Some parameters got no gradient, so this rank skipped their all-reduce. Use them all, or set find_unused_parameters=True."]

- id: zero-orders-differ
  cause: collective.mismatch
  literals: [disagreement between rank0 and rank, Detected a disagreement on list]
  example: "RuntimeError: disagreement between rank0 and rank1: rank0: [4, 5], rank1: [4, 7]"
  confidence: likely
  symptom: run-hang
  summaries: ["DeepSpeed found that the ranks ran different modules, so they gather different parameters. Each must take the same path through the model."]

- id: horovod-calls-differ
  cause: collective.mismatch
  literals: [": One rank had type ", ": One rank did an ", ": One rank sent ", ": One rank specified "]
  pattern: 'Mismatched [\w /]+: One rank'
  example: "HorovodInternalError: Mismatched ALLREDUCE tensor shapes: One rank sent a tensor of shape [8], but another rank sent a tensor of shape [4]."
  confidence: confirmed
  symptom: run-hang
  summaries: ["Horovod compared the ranks' calls for one tensor, and they differ."]

- id: horovod-shut-down
  literals: [Horovod has been shut down]
  example: "HorovodInternalError: Horovod has been shut down. This was caused by an exception on one of the ranks"
  symptom: run-hang
  suspects: [job.rank-crashed, collective.mismatch]
  effect: true
  summaries: ["Another rank has failed or finished. This is an effect, so read the first error above it."]

- id: accelerate-shapes-differ
  cause: collective.mismatch
  literals: [desired operation due to shape mismatches]
  pattern: 'Exception: '
  example: "DistributedOperationException: Cannot apply desired operation due to shape mismatches. All shapes across devices must be valid."
  confidence: confirmed
  symptom: run-hang
  summaries: ["Accelerate compared the ranks' tensors, and their shapes differ."]

# A warning after a minute's wait, which a job may survive.
- id: horovod-stall
  cause: collective.rank-absent
  literals: [are waiting for remainder of ranks]
  example: "One or more tensors were submitted to be reduced, gathered or broadcasted by subset of ranks and are waiting for remainder of ranks for more than 60 seconds."
  confidence: possible
  summaries: [Horovod waits for ranks that have not submitted a tensor. It lists them on the next lines.]
