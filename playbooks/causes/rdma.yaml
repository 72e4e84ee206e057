
- id: rdma.disabled
  title: RDMA is switched off
  advice:
    - kind: test
      text: TODO

- id: rdma.no-device
  title: The job has no RDMA device
  advice:
    - kind: test
      text: TODO

- id: rdma.no-library
  title: The job has no verbs library
  advice:
    - kind: test
      text: TODO

- id: rdma.wrong-device
  title: NCCL chose the wrong RDMA device
  advice:
    - kind: test
      text: TODO

- id: rdma.port-down
  title: An RDMA port is down
  advice:
    - kind: test
      text: TODO

- id: rdma.no-subnet-manager
  title: The fabric has no subnet manager
  advice:
    - kind: test
      text: TODO

- id: rdma.wrong-gid
  title: RoCE uses the wrong GID
  advice:
    - kind: test
      text: TODO

- id: rdma.cross-rail
  title: The rails cannot reach each other
  advice:
    - kind: test
      text: TODO

- id: rdma.memlock
  title: The job may not pin enough memory
  advice:
    - kind: test
      text: TODO

- id: rdma.retry-exceeded
  title: An RDMA peer does not answer
  advice:
    - kind: test
      text: TODO

- id: rdma.gpudirect-broken
  title: The NIC cannot reach GPU memory
  advice:
    - kind: test
      text: TODO

- id: net.plugin
  title: The network plugin failed
  advice:
    - kind: test
      text: TODO
