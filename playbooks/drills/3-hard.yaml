- name: rank-broadcasts
  title: Message truncated
  level: 3
  symptom: run-hang
  page: >-
    Rank 1 says "message truncated : receiving 1048576 bytes instead of 524288", then rank 0 times out.
    Something is cutting packets, so it has to be the MTU. Can you set jumbo frames?
  bundle: rank-broadcasts.unstick
  origin: Recorded from PyTorch 2.11 and NCCL 2.28.9 on a real H100, which two nodes made of namespaces shared.
  causes: [collective.mismatch]
  decoys:
    - {cause: net.mtu-mismatch, why: "TCP never delivers a cut message, and more came than was expected. All-reduces of this size had already passed."}
    - {cause: collective.rank-absent, why: "Both ranks entered collective #6, as both flight recorders show."}
    - {cause: launch.version-mismatch, why: Both logs name NCCL 2.28.9.}
  hints:
    - The sizes in that line are NCCL's messages, not packets. Why might two ranks expect different sizes?
    - Each rank left a flight recorder dump. Set their last entries side by side.
  moral: NCCL pairs calls by their order alone, so ranks that call different collectives fail in ways that look like the network.
  lessons: [deadlocks, promise]
