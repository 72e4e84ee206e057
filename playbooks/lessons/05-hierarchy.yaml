- id: hierarchy
  title: Hierarchical collectives on a real node
  steps: [slow 2.3, slow 2.5, slow 4.1, slow 4.2, slow 4.3, slow 6.2, init-hang 6.2, init-hang 6.3, init-hang 8.3, init-hang 8.4, run-hang 5.4,
    node 2.3, node 2.4, node 3.3, node 3.4]
  pages:
    - figure: node-links
      text: >-
        A cluster has two kinds of link. The GPUs of one machine, a node, are joined by NVLink or by the slower PCIe. To reach
        another node, data leaves through a network card, a NIC. Large nodes have a NIC for each GPU, and the NICs in the same
        place in every node form a rail. Compare some kinds of node.
    - figure: three-phases
      text: >-
        A hierarchical all-reduce adds up what it can over the fast links first. Each GPU is then left with one slice to sum over
        the network, instead of the whole message. Step through its three phases.
    - figure: flat-or-layered
      text: >-
        A flat ring passes through every GPU in turn. In a careless order each hop crosses the network, so NCCL orders it node by
        node. It still has many hops, and each costs a fixed delay. Three phases need far fewer. NCCL has no algorithm of that
        name, but its tree and in-switch ones are layered in the same way.
    - figure: phase-faults
      text: >-
        On call, ask which layer is slow: benchmark one node, then two. If one alone is slow, suspect NVLink or PCIe. If only the pair is,
        suspect the NICs and rails. `unstick topology` draws a node's GPUs, NICs and the paths between them, and
        `unstick --symptom slow` checks that the job uses them all.
  quizzes:
    - figure: three-phases
      text: Each of a node's {gpus} GPUs has {size} to all-reduce. How much does one GPU have to sum with other nodes in the middle phase?
      replies:
        - label: All {size}
          why: That would repeat work. The first phase has shared the message out, so each GPU answers for one slice of {slice}.
        - label: A slice of {slice}
          right: true
          why: The first phase leaves each GPU with its node's sum of one slice. Summing it round the nodes sends {sent} through that GPU's NIC.
        - label: Nothing, unless it is the node's first GPU
          why: One GPU could do it all, but the other NICs would sit idle. Each GPU takes {slice}, so that every rail works.
    - figure: phase-faults
      text: Every node passes a benchmark by itself. Across nodes, the middle phase takes {middle} instead of {healthy}. What fits?
      replies:
        - label: NVLink is not in use
          why: That slows the first and last phases, and a node's own benchmark would show it.
        - label: A GPU has too little memory
          why: That ends in an out-of-memory error. It does not slow a link.
        - label: One rail runs at half its rate
          right: true
          why: Only the middle phase uses the network. Each rail carries an equal slice, so the phase lasts as long as its slowest rail needs.
