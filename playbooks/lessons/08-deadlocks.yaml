- id: deadlocks
  title: Deadlocks and mismatched calls
  steps: [init-hang 3.2, init-hang 3.4, run-hang 3.1, run-hang 3.2, run-hang 3.3, run-hang 3.4, run-hang 4.1, run-hang 4.2, run-hang 6.1]
  pages:
    - figure: mismatch
      text: >-
        NCCL pairs collectives by their order alone: a rank's third call on a communicator meets the others' third. It
        does not check that they are of one kind or size. An if that depends on the rank, or on its data, is enough to
        put them out of step. Step to the end, then try each of rank 1's slips. Sizes are in brackets.
    - figure: mismatch-logs
      text: >-
        This is what those slips leave in the logs, once PyTorch's watchdog gives up. SeqNum counts the collectives of a
        process group, OpType is the kind, and NumelIn is the size in elements. One line tells you little.
        Set the ranks' lines side by side.
    - figure: circle
      text: >-
        Large jobs have many communicators, and a rank is in several. Here each pair has one, with its members in braces.
        Every call is right for its own communicator, but a rank that waits in one cannot join another.
        Follow the waits: do they close in a circle, or end at a rank?
    - text: |-
        On call, compare the ranks' last calls in each process group:
        - One is behind, or silent: it never made the call. It may be waiting in another group, so follow it there.
        - The same SeqNum, with another kind or size: a mismatch. Only an all-to-all may rightly differ in size.
        - The waits close in a circle: the order of the calls is wrong.
        - All are in the very same call: now suspect a link or a GPU.

        A mismatch or a circle is a bug in the program, and other nodes will not cure it. Look for an if around a collective, a caught exception, or ranks with unequal numbers of batches. PyTorch can compare the calls, at some cost in speed, and stop at the first that differs:
          $ export TORCH_DISTRIBUTED_DEBUG=DETAIL
  quizzes:
    - text: |-
        A job hangs at the end of every epoch. What do these timeouts say?
          ranks 0-6:  SeqNum=9120, OpType=ALLREDUCE, NumelIn=6553600
          rank 7:     SeqNum=9120, OpType=BROADCAST, NumelIn=1
      replies:
        - label: Rank 7 took another path through the program
          right: true
          why: Its call number 9120 is of another kind. It probably ran out of batches first, and went on to the end of the epoch while the others still summed gradients.
        - label: Rank 7's network link is bad
          why: A bad link can stop a call, but cannot change which call a rank makes. All eight would show the same OpType.
        - label: Rank 7 is slow, so the timeout is too short
          why: A slow rank would be behind, and would not have made call 9120 yet. Rank 7 has made it, and it is the wrong one.
    - text: One rank sometimes skips the all-reduce of a metric, yet the job runs on for a while. Is that harmless?
      replies:
        - label: Yes, NCCL leaves that rank out of the sum
          why: A communicator's members are fixed. The others wait for that rank's next call, whatever it is.
        - label: No, its later calls meet the wrong partners
          right: true
          why: From then on it is one call out of step. While kinds and sizes happen to agree, unrelated tensors are summed in silence. The hang comes later, far from the bug.
        - label: Yes, or NCCL would have logged an error
          why: NCCL does not compare the ranks' calls, so a quiet log proves nothing.
