- id: scatter-gather
  title: Reduce-scatter and all-gather
  steps: [run-hang 3.1, run-hang 3.2, run-hang 3.4, slow 1.3, slow 7.2, gds-checkpoint 1.3]
  pages:
    - figure: reduce-scatter
      text: >-
        A ring all-reduce is two laps, and each is a collective of its own. The first is reduce-scatter: every rank brings
        all {ranks} chunks, and leaves with the full sum of just one, its shard. The partial sums in the other chunks are
        thrown away.
    - figure: all-gather
      text: >-
        The second lap is all-gather: every rank brings its shard, and leaves with all of them. Nothing is added.
        Each lap costs half an all-reduce. The gain is that a rank can work on its own shard between the two.
    - figure: sharded-step
      text: >-
        Plain data parallelism (DDP) keeps the whole model on every GPU. Fully sharded training (FSDP, or ZeRO stage 3) keeps
        one shard of each layer, and borrows the rest just while it is needed. At the end, each rank updates its own shard.
    - figure: sharded-cost
      text: >-
        Sharding trades network for memory. Here is a model trained with Adam in mixed precision, with the
        activations left out. More GPUs shrink each shard, but not what each GPU must send.
    - text: |-
        On call:
        - A sharded job's timeouts name all-gathers and reduce-scatters. For those, NumelIn and NumelOut differ by the number of ranks, and that is normal.
        - Even a forward pass is a collective. If rank 0 alone runs an evaluation, it waits in an all-gather that no other rank calls.
        - So is gathering the whole state_dict for a checkpoint. Every rank must ask for it, even if only one writes the file.
        - In a sharded checkpoint each rank writes its own part. With one part missing, the model is not whole.
        - A layer cannot start until its weights arrive, so a slow network hurts a sharded job sooner.
  quizzes:
    - text: |-
        An FSDP job trains well, and hangs at its first checkpoint. Why?
          if rank == 0:
              torch.save(model.state_dict(), path)  # the whole model
      replies:
        - label: The storage is too slow
          why: It could be, in another job. Here nothing has been written yet, and rank 0's stack would show state_dict, not save.
        - label: Only rank 0 calls the all-gathers
          right: true
          why: Rank 0 has only its shards, so state_dict() must gather the rest, and no other rank joins in. Call it on every rank, and keep only the save under the if.
        - label: The model does not fit on rank 0's GPU
          why: That would raise an out-of-memory error at once. A silent wait points to a collective that lacks a member.
    - figure: sharded-cost
      text: You move a {model} model on {gpus} GPUs from DDP to FSDP. What happens to the bytes that each GPU sends in a step?
      replies:
        - label: They rise by half
          right: true
          why: Two all-gathers and a reduce-scatter are three laps, and an all-reduce is two. That is {sharded} instead of {copied}.
        - label: They fall to 1/{gpus}
          why: The memory does, from {state} to {shard}. But every GPU still needs every layer, and now has to fetch it.
        - label: They stay the same
          why: One all-gather and one reduce-scatter would equal an all-reduce. But the weights are freed after the forward pass, and gathered again for the backward one.
