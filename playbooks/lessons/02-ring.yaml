- id: ring
  title: Ring all-reduce, step by step
  steps: [init-hang 4.1, init-hang 4.2, init-hang 4.3, init-hang 5.1, init-hang 5.2, init-hang 5.3, init-hang 5.4, init-hang 5.5, init-hang 5.6,
    init-hang 6.2, init-hang 6.3, node 3.1, node 3.3, node 3.4, run-hang 5.1, run-hang 5.2,
    slow 1.3, slow 2.2, slow 4.2, slow 5.1, slow 5.2, slow 6.2, slow 7.2]
  pages:
    - figure: ring
      text: >-
        If every rank sent its data to one rank to add up, that rank's link would carry it all. A ring shares the work.
        Each of the {ranks} ranks cuts its data into {ranks} chunks, and only ever sends to the next rank; the last sends to
        rank 0. Chunks go round once to be added up, and once more to be copied. Each digit of a sum here comes from one rank.
    - figure: ring-cost
      text: >-
        With n ranks that is 2(n-1) steps, and each has two costs. Latency is the delay of any message, however small:
        here {hop} a step. Transfer is the time that the bytes take, on links of {rate}. More ranks mean more steps
        but smaller chunks, so no rank ever sends more than twice the size. Try a small size.
    - figure: ring-slow-link
      text: >-
        Every chunk must cross the ring, and a rank cannot pass on what it has not received. So the whole ring runs at
        the pace of its slowest link. This is an all-reduce of {size}.
    - text: |-
        A ring sends the fewest bytes that it can, and pays for that in steps. NCCL runs several rings side by side, called channels, to use every link.

        On call:
        - One bad cable, port or PCIe slot slows every rank alike. The ranks' timings will not say which it is, so compare the links' rates and errors.
        - If a link dies, all the ranks time out in the same collective, or one apart, and none is silent. Look for the first network error, not the first timeout.
        - Start-up uses a ring too, to pass round addresses. One rank that cannot reach the next, for a firewall or a wrong interface, stops them all.
        - Small messages on many ranks are slow on healthy hardware. Work out what to expect before you look for a fault:
          $ unstick model
  quizzes:
    - figure: ring-cost
      text: A ring all-reduce of {size} takes {few_time} on {few} ranks. About how long does it take on {many}?
      replies:
        - label: Four times as long
          why: There are about four times the steps, but each moves a quarter of the bytes. Only a tiny message, which is all latency, slows down that much.
        - label: A quarter as long
          why: The new ranks bring links, but they also bring data of their own to add. Each rank still sends nearly twice the size.
        - label: A little longer
          right: true
          why: It takes {many_time}. Each rank sends {many_sent} instead of {few_sent}, and the extra steps add some latency.
    - text: One port in a ring of 64 nodes comes up at half its rate. What happens to large all-reduces?
      replies:
        - label: They take about twice as long, on every rank
          right: true
          why: That port has as many bytes to send as any other, and all the rest wait for them. Compare the ports' rates to find it.
        - label: They take about 1/64 longer
          why: The links do not share one load between them. Each must carry its own full amount, so the slowest sets the time.
        - label: Only that node and its neighbour slow down
          why: The neighbour passes on late what it got late, and so does the next, all the way round.
