# Walked when there is no job and no log.
- symptom: node
  title: Is this node fit to run a job?
  steps:
    - id: "1.1"
      title: What does it run?
      checks: The operating system, driver, CUDA, NCCL, PyTorch, OFED and adapters, from their files.
      why: A node that differs from the others is the first suspect when only it fails.
      rule: stack
      facts: [system, gpus, rdma]
      commands: ["uname -r; nvidia-smi -L; ofed_info -s"]
      next: "2.1"
    - {id: "2.1", like: "8.1", next: "2.2", branches: {no-gpus: {to: "3.1", because: the node has no GPU}}}
    - {id: "2.2", like: "8.2", next: "2.3"}
    - {id: "2.3", like: "8.3", next: "2.4"}
    - {id: "2.4", like: "8.4", next: "3.1"}
    - id: "3.1"
      title: Which interface would it take?
      checks: NCCL's choice for a job that sets nothing beyond /etc/nccl.conf.
      why: A container bridge that comes first by index hangs every job that spans nodes and does not name its interface.
      rule: default-interface
      facts: [links, settings]
      causes: [net.no-interface, net.wrong-interface]
      commands: ["ip -br addr; grep -s . /etc/nccl.conf"]
      next: "3.2"
    - {id: "3.2", like: "6.1", title: "Can jobs use RDMA?", next: "3.3", branches: {no-rdma: {to: "4.1", because: the node has no RDMA}}}
    - {id: "3.3", like: "6.2", next: "3.4"}
    - {id: "3.4", like: "6.3", next: "4.1"}
    - {id: "4.1", like: "7.1", next: "4.2"}
    - {id: "4.2", like: "3.3", next: end}
