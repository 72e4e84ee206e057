- id: trees
  title: Trees and recursive doubling
  steps: [init-hang 3.2, init-hang 3.3, node 4.2, slow 1.3, slow 3.1, slow 7.2]
  pages:
    - figure: tree
      text: >-
        Twice the ranks cost a ring twice the steps. They cost a tree only two more: sums go up to the root, and the
        result comes down. Half the ranks are leaves with little to do, so NCCL runs two trees with the roles swapped,
        each on half of the data. This is one of them.
    - figure: doubling
      text: >-
        Recursive doubling is shorter still. Each rank swaps all that it has with a partner 1 away, then 2, then 4, and adds.
        But every step sends the whole message. Other libraries use it for small ones; NCCL uses its trees.
    - figure: race
      text: >-
        So which is fastest? Each step costs latency, and each byte costs transfer time.
        Raise the size until the winner changes, and then change the ranks.
    - figure: forced
      text: >-
        NCCL makes such an estimate for every call, unless NCCL_ALGO forces its choice. On call, look for that variable in
        a slow job: one copied from another cluster's script can cost a lot, and ranks that disagree on it can hang.
        Trees also join other pairs of nodes than rings do, so a bad path may show at some sizes only.
  quizzes:
    - figure: race
      text: A job on {ranks} nodes makes many all-reduces of {size}, and its script sets NCCL_ALGO=Ring. What would help most?
      replies:
        - label: Links with twice the bandwidth
          why: At {size} the bytes cost next to nothing. The time goes on {ring_steps} steps, one after another, and a wider link does not shorten them.
        - label: Removing NCCL_ALGO
          right: true
          why: NCCL can then take a tree, with {tree_steps} steps instead of {ring_steps}. That is {tree_time} instead of {ring_time}. Fewer, larger messages would help too.
        - label: More nodes
          why: Each node adds two steps to the ring, so every one of these calls would get slower.
    - text: Recursive doubling takes the fewest steps. Why not use it for everything?
      replies:
        - label: It only works for a power of two
          why: Other counts work, for two more steps. The spare ranks hand in their data first, and get the sum last.
        - label: Only one rank ends with the sum
          why: Both partners add at every swap, so all the ranks end with it.
        - label: It sends the whole message at every step
          right: true
          why: A ring sends under twice the size in all, however many ranks there are. For large messages the bytes cost more than the steps.
