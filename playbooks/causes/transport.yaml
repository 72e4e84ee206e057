
- id: net.socket-fallback
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: rdma.gpudirect-off
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: collective.forced-algorithm
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: launch.debug-overhead
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: collective.latency-bound
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}
