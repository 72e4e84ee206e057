- id: benchmarks
  title: "Reading a benchmark: algorithm and bus bandwidth"
  steps: [slow 1.3, slow 5.1, slow 7.2]
  pages:
    - figure: benchmark-table
      text: >-
        nccl-tests times one collective at many message sizes, with no training code in the way. Each row has a time and two
        speeds: algorithm bandwidth, algbw, and bus bandwidth, busbw. The real table gives these twice, for a separate output
        buffer and for the same one. Step through it.
    - figure: bus-factors
      text: >-
        Collectives move different amounts for the same size of message. An all-reduce sends nearly every byte twice: once to be
        summed, and once to share the sum. busbw is algbw times a factor that allows for this, so you can compare it across
        collectives and job sizes, and with a link's rate.
    - figure: benchmark-curve
      text: >-
        Plot busbw against message size, and the curve has two ends. On the left, the fixed delay of each hop, its latency, decides
        the time. On the right, the links' bandwidth does. Slow the network, and the top sinks. Lengthen the delay, and the rise
        moves to the right.
    - figure: benchmark-misses
      text: >-
        On call, judge busbw at the largest size, against a run of the same collective on the same hardware, like these. The model
        is close for large messages, and often too hopeful for smaller ones. `unstick check FILE` judges saved nccl-tests output,
        and `unstick test nccl` runs it on idle GPUs.
  quizzes:
    - figure: benchmark-table
      text: A colleague pastes an all_reduce_perf table, and asks whether the links are healthy. Which figure do you compare with a known good run?
      replies:
        - label: The average in the last line, {average}
          why: It mixes in tiny messages, which are slow on healthy hardware too. It is far below the {busbw} that these same links reach.
        - label: algbw at {size}, {algbw}
          why: The row is right, but algbw depends on the collective and the number of ranks. busbw allows for both, and is {busbw} here.
        - label: busbw at {size}, {busbw}
          right: true
          why: At the largest size latency no longer counts, and busbw shows what the links carry.
    - figure: bus-factors
      text: On the same {ranks} GPUs, all-gather shows an algbw of {gather}, and all-reduce by a ring only {reduce}. What is wrong?
      replies:
        - label: Nothing
          right: true
          why: An all-reduce moves twice the bytes for the same size. With its factor, each has a busbw of {busbw}.
        - label: The GPUs are slow at adding
          why: The adding keeps up with the links. All-reduce takes twice as long because it sends twice as much; both have a busbw of {busbw}.
        - label: All-reduce uses only half the links
          why: Both fill the same links, as their busbw of {busbw} shows. algbw leaves out that an all-reduce sends most bytes twice.
