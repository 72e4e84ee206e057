- id: scaling
  title: Why more nodes did not help
  steps: [slow 1.3, slow 2.1, slow 2.2, slow 2.3, slow 2.4, slow 3.1, slow 4.1, slow 4.3, slow 6.1, slow 7.2, init-hang 4.3, init-hang 6.1, node 3.2]
  pages:
    - figure: more-nodes
      text: >-
        Each new node trains on data of its own, so twice the nodes should do twice the work in a step of the same length. Scaling
        efficiency is the share of a step that a GPU spends computing. At first the gradients go by TCP, through the kernel.
        Add nodes, then try RDMA, where NICs move the data themselves.
    - figure: transports
      text: >-
        Three faults waste added nodes without an error. NCCL falls back to TCP when it cannot use RDMA. Without GPUDirect, a NIC
        cannot reach GPU memory, and all data detours through host memory. And a setting left in a launch script can force an
        algorithm that does not suit the job.
    - figure: remedies
      text: >-
        People often blame the GPUs. But the bytes to send depend on the model, and their speed on the links. Spare GPU memory
        changes neither; too little ends in an error. Faster clocks shorten only the computing, so the GPUs wait longer. One GPU
        that is slower than the rest is another matter: a straggler.
    - text: >-
        On call, "fast on one node, slow on several" points to the interconnect or to NCCL's settings. Ask for a log with
        NCCL_DEBUG=INFO. `unstick --symptom slow` reads it, or the running job, and checks the transport, GPUDirect and settings in
        turn. `unstick model --this-node` estimates how the job should scale.
  quizzes:
    - figure: remedies
      text: A job is fast on one node. On {nodes}, a step takes {now}, and the log says "via NET/Socket". What shortens the step most?
      replies:
        - label: GPUs with more memory
          why: The same gradients cross the same link, so the step still takes {memory}. A larger batch would fit, but that only hides the fault.
        - label: GPU clocks that are {overclock} higher
          why: The GPUs already spend most of the step waiting. It would take {clocks}.
        - label: Getting NCCL to use the RDMA ports
          right: true
          why: NET/Socket means TCP. Over RDMA the gradients hide behind the computing again, and a step takes {fixed}.
    - figure: transports
      text: On {nodes} nodes a step takes {ring}, and should take {healthy}. On two nodes it is fine. Every "via NET" line ends in GDRDMA. What do you check?
      replies:
        - label: Whether NCCL fell back to TCP
          why: Those lines would say NET/Socket, two nodes would be slow as well, and a step would take about {tcp}.
        - label: The job's NCCL variables
          right: true
          why: The transport is sound, and the loss grows with the nodes. That fits a forced ring, whose hops add up. Unset NCCL_ALGO, and let NCCL choose.
        - label: Whether GPUDirect RDMA is off
          why: GDRDMA at the end of those lines is the proof that it is on.
