# How common each cause of a symptom is, from 1 to 9. These are estimates, not counts, and they only set the order of
# dictation's questions. A cause that is not listed has 1.
- symptom: init-hang
  causes:
    net.wrong-interface: 9
    net.firewall: 7
    launch.missing-ranks: 7
    rendezvous.unreachable: 6
    job.rank-crashed: 5
    host.shm: 5
    net.no-interface: 4
    rendezvous.name-resolution: 4
    launch.duplicate-gpu: 4
    pcie.acs: 4
    gpu.driver-mismatch: 4
    rdma.memlock: 4
    job.busy: 3
    rendezvous.port-in-use: 3
    launch.too-many-ranks: 3
    net.no-route: 3
    rdma.wrong-gid: 3
    pcie.iommu: 3
    gpu.fault: 3
    gpu.fabric-manager: 3
    net.mtu-mismatch: 2
    launch.version-mismatch: 2
    launch.config-mismatch: 2
    rdma.no-device: 2
    rdma.port-down: 2
    rdma.wrong-device: 2
    rdma.retry-exceeded: 2
    pcie.p2p-broken: 2
    launch.pod-pending: 1
    net.mesh-sidecar: 1

- symptom: run-hang
  causes:
    job.rank-crashed: 9
    collective.rank-absent: 8
    collective.mismatch: 7
    gpu.fault: 6
    job.gpu-oom: 5
    job.host-oom: 4
    job.busy: 3
    job.killed: 3
    host.unresponsive: 3
    storage.hung: 3
    rdma.link-flap: 3
    rdma.retry-exceeded: 3
    rdma.port-down: 2

- symptom: slow
  causes:
    net.socket-fallback: 9
    rdma.gpudirect-off: 7
    collective.straggler: 6
    rdma.no-device: 4
    net.slow-interface: 4
    gpu.throttled: 4
    pcie.acs: 4
    host.cpu-affinity: 4
    storage.slow: 4
    rdma.disabled: 3
    rdma.no-library: 3
    gpu.p2p-off: 3
    pcie.link-degraded: 3
    net.link-errors: 3
    rdma.congestion: 3
    collective.latency-bound: 3
    net.plugin: 2
    rdma.port-down: 2
    rdma.wrong-device: 2
    rdma.link-degraded: 2
    collective.forced-algorithm: 2
    launch.debug-overhead: 2
    host.numa: 2

- symptom: gds-init
  causes:
    gds.driver-not-loaded: 9
    gds.fs-unsupported: 7
    gds.compat-mode: 5
    gds.transport-missing: 5
    gds.container: 4
    gds.not-installed: 4
    gds.gpu-unsupported: 3
    gds.device-unsupported: 3
    gds.torch-too-old: 3
    gds.ext4-journal-mode: 3
    gds.version-mismatch: 2
    gds.config-invalid: 2
    gds.platform-unsupported: 2

- symptom: gds-checkpoint
  causes:
    gds.fs-unsupported: 7
    storage.full: 6
    gds.compat-mode: 6
    gds.driver-not-loaded: 5
    storage.permission: 4
    gds.unaligned: 4
    gds.open-flags: 3
    gds.buffer: 3
    gds.transport-missing: 3
    gds.container: 3
    storage.slow: 3
    storage.hung: 2
    gds.unwritten: 2
    gds.ext4-journal-mode: 2
    gds.device-unsupported: 2
    gds.io-errors: 2
