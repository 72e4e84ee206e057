# Lines that say why a job may be slow, from NCCL and from the tools whose output people paste beside its log.

- id: verbs-driver-missing
  cause: rdma.no-library
  literals: [no userspace device-specific driver found, does not support the kernel ABI]
  example: "libibverbs: Warning: no userspace device-specific driver found for /sys/class/infiniband_verbs/uverbs0"
  confidence: possible
  likely_with: [network-not-usable]
  summaries: ["The job's libibverbs has no driver that suits this node's adapters."]

- id: gigabit-network
  cause: net.slow-interface
  literals: ["+ NET[0.0] ", "+ NET[0.1] "]
  example: "NCCL INFO              + NET[0.1] - NET/0 (0/0/0.125000)"
  level: any
  confidence: possible
  if_slow: true
  summaries: [NCCL's network has 1 Gb/s or less. That allows at most 0.13 GB/s between nodes.]

- id: p2p-not-offered
  cause: gpu.p2p-off
  literals: [P2P is disabled between connected GPUs]
  example: "NCCL INFO P2P is disabled between connected GPUs 1 and 0. You can repress this message with NCCL_IGNORE_DISABLED_P2P=1."
  level: any
  confidence: possible
  if_slow: true
  summaries: ["The driver offers these GPUs no P2P, so they talk through host memory. On consumer cards that is by design."]

- id: acs-redirects
  cause: pcie.acs
  literals: [ReqRedir+ CmpltRedir]
  pattern: 'ACSCtl:'
  example: "ACSCtl: SrcValid+ TransBlk- ReqRedir+ CmpltRedir+ UpstreamFwd+ EgressCtrl- DirectTrans-"
  confidence: possible
  if_slow: true
  summaries: ["ACS is on at a bridge. On bare metal, that sends peer traffic below it through the CPU."]

- id: link-narrowed
  cause: pcie.link-degraded
  literals: [" (downgraded)"]
  pattern: 'LnkSta:.*Width (?P<width>x\d+) \(downgraded\)'
  example: "LnkSta: Speed 16GT/s (ok), Width x4 (downgraded)"
  confidence: possible
  if_slow: true
  summaries: ["A PCIe link runs at {width}, below the width of its device.", A PCIe link runs below the width of its device.]

- id: adapter-link-limited
  cause: pcie.link-degraded
  literals: [available PCIe bandwidth]
  pattern: '(?:mlx5_core|bnxt_en) (?P<adapter>\S+): (?P<rate>[\d.]+) Gb/s available PCIe bandwidth, limited by'
  example: "mlx5_core 0000:4b:00.0: 63.012 Gb/s available PCIe bandwidth, limited by 16.0 GT/s PCIe x4 link at 0000:4a:02.0"
  confidence: possible
  if_slow: true
  summaries: ["PCIe gives the adapter {adapter} only {rate} Gb/s, which is less than it can take.", PCIe gives an adapter less than it can take.]
