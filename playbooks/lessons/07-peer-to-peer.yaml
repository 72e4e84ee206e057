- id: peer-to-peer
  title: Peer-to-peer transfers and ordering
  steps: [init-hang 8.4, node 2.4, run-hang 3.1, run-hang 3.2, run-hang 3.3, run-hang 3.4, run-hang 4.2, slow 2.5]
  pages:
    - figure: swap
      text: >-
        Not all traffic is collective. One rank can send to one other, its peer, which must call recv with the same size.
        A send is not like posting a letter: it waits for its recv, and holds up the calls behind it.
        These two ranks swap tensors. Step to the end, then make both send first.
    - figure: shift
      text: >-
        Here each rank passes a tensor to the next. The same code runs on all, so all send first. One cure is to take
        turns. The better one is a group, whose calls start together and do not hold each other up: batch_isend_irecv
        in PyTorch, or ncclGroupStart and ncclGroupEnd in C. Try both.
    - figure: in-order
      text: >-
        NCCL's messages have no names or tags. Between two ranks, the first send meets the first recv, and the second
        meets the second, even in a group. Step to the end, then receive in the other order.
    - figure: pipeline
      text: >-
        Pipeline parallelism gives each rank some of the layers. Results are sent forwards, and gradients back. When one
        rank stops, the wait spreads both ways, and each rank knows only of its neighbour. Press G for the end, and follow the waits.
    - text: |-
        On call:
        - A timeout in SEND or RECV involves a peer, which may only be waiting too. Follow the waits until they end at a rank, or close in a circle.
        - A small send can fit in NCCL's buffers and finish early. So a wrong order may pass every test, and hang once the tensors grow.
        - Stages make different numbers of sends and receives, so unequal counts prove nothing. NCCL's status report (RAS) does not count them at all.
        - P2P in NCCL's logs, and in NCCL_P2P_DISABLE, is another thing: one GPU reaching another's memory directly, over NVLink or PCIe. Collectives use that too. If that path is broken, even correct calls hang.
  quizzes:
    - text: Two ranks each call send and then recv. It worked in tests, and hangs with the real model. What is the fix?
      replies:
        - label: Raise the timeout
          why: Each send waits for a recv that stands behind the other send. No amount of time changes that.
        - label: Have both call recv first
          why: Then both wait to receive, and neither ever sends. That hangs at any size.
        - label: Put each rank's send and recv in one group
          right: true
          why: Both then start together, so each send finds its recv. The tests passed only because their small tensors fitted in the buffers.
    - text: In a pipeline, rank 0 times out in a recv from rank 1. Rank 1 and rank 3 each time out in a recv from rank 2. Which rank do you look at?
      replies:
        - label: Rank 1, which never sent to rank 0
          why: It could not send, because it was waiting for rank 2. It is a victim, one link along the chain.
        - label: Rank 2
          right: true
          why: Every chain of waits ends there, and rank 2 waits for no one. See whether it is alive, and what its stack says.
        - label: Rank 0, where the pipeline starts
          why: Rank 0 did its part, and waits for its gradients to come back.
