
- id: gpu.fault
  title: A GPU has failed
  advice:
    - kind: test
      text: TODO

- id: gpu.driver-mismatch
  title: The GPU driver does not fit
  advice:
    - kind: test
      text: TODO

- id: gpu.arch-unsupported
  title: The build does not support this GPU
  advice:
    - kind: test
      text: TODO

- id: gpu.fabric-manager
  title: Fabric Manager is not ready
  advice:
    - kind: test
      text: TODO

- id: gpu.nvlink-down
  title: An NVLink is down
  advice:
    - kind: test
      text: TODO

- id: gpu.p2p-off
  title: GPUs may not reach each other
  advice:
    - kind: test
      text: TODO

- id: gpu.mig
  title: The job runs on MIG instances
  advice:
    - kind: test
      text: TODO

- id: gpu.imex
  title: IMEX is not set up
  advice:
    - kind: test
      text: TODO
