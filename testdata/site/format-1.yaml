# Every key of format 1. Each later release must read this file, so it never changes.
format: 1
nodes:
  - hosts: ['gpu[001-128]', 'spare-*']
    interface: ib0
    gpus: 8
    rdma_ports: 8
    link_gbps: 400
    versions:
      driver: at least 550.54
      nccl: at least 2.21
      cuda: 12.4
      kernel: 5.15.0
      ofed: at least 24.10
      firmware: [at least 28.39.1002]
    busbw_floor:
      one_node: 450
      across_nodes: 330
  - gpu_model: A100
    link_gbps: 200
    busbw_floor: {one_node: 220, across_nodes: 170}
causes:
  - id: site.licence
    title: The licence server refused the job
    owner: admin
    explains: [job.rank-crashed]
    fix: Free a seat, and start the job again.
    command: lmstat -a
  - id: site.backup
    title: The nightly backup fills the network
    owner: network
    only_slows: true
    fix: Wait for the backup to end, or have it paused.
signatures:
  - id: no-seat
    contains: no licence seat left
    pattern: 'left on (?P<server>\S+)'
    example: 'solver: no licence seat left on lic1'
    means: '{server} has no seat left.'
    cause: site.licence
    confidence: confirmed
    symptom: init-hang
    blames_writer: false
  - id: telemetry
    contains: telemetry plugin is not configured
    example: 'NCCL WARN telemetry plugin is not configured'
    harmless: true
questions:
  - id: backup
    text: Is the backup running?
    symptoms: [slow]
    command: systemctl is-active backup
    look_for: The one word that it prints.
    why: It shares the uplinks with training.
    answers:
      - {id: active, label: It says active, finds: site.backup}
      - {id: failed, label: It says failed, suspects: [storage.slow]}
      - {id: inactive, label: It says inactive, rules_out: [site.backup]}
advice:
  - cause: [gpu.fault, expected.gpus]
    first: true
    text: Drain the node with our script, which also opens a ticket.
    command: drain-node NODE
  - cause: net.socket-fallback
    kind: workaround
    text: Name our rails.
    set: [NCCL_IB_HCA=mlx5]
links:
  - cause: gpu.fault
    title: Replacing a GPU
    url: https://wiki.example.com/gpu-swap
contacts:
  - {owner: network, contact: 'Network on-call, extension 4100'}
  - {cause: site.licence, contact: licences@example.com}
accept:
  - cause: [rdma.port-down, expected.ports]
    reason: The cable is on order.
    hosts: gpu017
    text: mlx5_3
    until: 2030-06-30
drills:
  - name: licence
    title: It dies at once
    level: 1
    symptom: init-hang
    page: My job ends a minute after it starts. It ran well yesterday.
    bundle: licence.unstick
    cause: site.licence
    decoys:
      - {cause: net.firewall, why: No connection was refused or timed out.}
    hints: [Read the first error.]
    moral: Not every failure at start-up is the network's.
