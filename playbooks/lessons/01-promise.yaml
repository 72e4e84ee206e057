- id: promise
  title: What a collective promises
  steps: [init-hang 1.1, init-hang 1.2, init-hang 2.1, init-hang 2.2, init-hang 3.1, init-hang 3.2, init-hang 3.4, init-hang 5.7,
    init-hang 8.1, init-hang 8.2, node 2.1, node 2.2, run-hang 5.3,
    run-hang 1.1, run-hang 1.2, run-hang 2.1, run-hang 3.1, run-hang 3.3, run-hang 4.1, run-hang 4.2, run-hang 7.1,
    slow 1.1, slow 1.2, slow 7.1]
  pages:
    - figure: results
      text: >-
        A training job is many copies of one Python program, usually one for each GPU. Each copy is a rank, numbered from 0.
        Ranks share data through collectives: calls that they all make together. PyTorch hands those to NCCL, NVIDIA's
        library for moving data between GPUs. Press 1 to see what each of the four common ones does.
    - figure: participation
      text: >-
        A communicator (in PyTorch, a process group) is a fixed list of ranks, which find each other at start-up. An
        all-reduce on it needs every member, so those who come early wait. NCCL itself sets no limit on that wait.
        Step to the end, then keep rank 2 away and see who is held up.
    - figure: completion
      text: >-
        A call that has returned is not yet complete. Python only puts work in the GPU's queue, called a stream, and
        runs on until it needs a result. So the line where a job hangs is often not the line that is at fault.
        Step to the end, then change what the other rank does.
    - text: |-
        The promise: if every member makes the same calls in the same order, each gets its result. If one does not, nothing is promised, not even an error.

        On call:
        - Ask who is missing, not who complains. PyTorch's watchdog ends a wait after 10 minutes by default, so a timeout comes from a rank that waited.
        - Creating a communicator needs every member too. One rank that never starts, has no working GPU, or cannot reach the rest, hangs them all at start-up.
        - A GPU at 100% may only be waiting. An idle one among busy ones is the better lead.
        - Compare the ranks' stacks, and read the one that differs:
          $ py-spy dump --pid PID
  quizzes:
    - text: A job of 8 ranks hangs. Ranks 0 to 6 log a timeout in the same all-reduce. Rank 7 logs nothing. Where do you look first?
      replies:
        - label: Rank 0, whose error came first
          why: The first to time out is only the one that began to wait first. It made its call, as it should.
        - label: Rank 7
          right: true
          why: Only a rank that has made a call can time out in it. Rank 7 has died, or is stuck somewhere before the call. Find its process, and look at its stack.
        - label: The network, since seven ranks failed at once
          why: One absent member is enough to stop all the others at once. Had the network failed during the call, rank 7 would most likely be waiting in it too.
    - text: On rank 0, dist.all_reduce(x) has just returned. What do you know?
      replies:
        - label: Every rank has the sum
          why: Not even rank 0 need have it yet. The call returns once the work is in the GPU's queue.
        - label: Every rank has at least made the call
          why: Python does not wait for the other ranks here. The GPU does, later, when it reaches that work.
        - label: Only that the work is queued on rank 0's GPU
          right: true
          why: Later work on the same stream will see the sum. Python finds out only when it waits for the GPU, as in x.item() or torch.cuda.synchronize().
