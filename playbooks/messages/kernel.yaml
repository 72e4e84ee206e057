# The GPU driver's lines in dmesg, journalctl or syslog. The gpu-health rule classes those without a cause, by the
# start of their id and their groups. probes/kernel reads the same lines from /dev/kmsg.

# The scanner keeps only so many different lines of a signature. Low codes come in floods, so they have their own.
- id: xid-low
  literals: ["NVRM: Xid ("]
  pattern: '(?:(?P<host>[\w.-]+) kernel: .*)?NVRM: Xid \((?:PCI:)?(?P<gpu>[0-9a-fA-F:]{10,14})[^)]*\): (?P<code>[1-3]?\d|4[0-5]),'
  example: "NVRM: Xid (PCI:0000:3b:00): 31, pid=4242, name=python, Ch 00000008, intr 00000000. MMU Fault"
  summaries: ["The driver reported Xid {code} on GPU {gpu}.", The driver reported an Xid.]

- id: xid-high
  literals: ["NVRM: Xid ("]
  pattern: '(?:(?P<host>[\w.-]+) kernel: .*)?NVRM: Xid \((?:PCI:)?(?P<gpu>[0-9a-fA-F:]{10,14})[^)]*\): (?P<code>4[6-9]|[5-9]\d|\d{3,5}),(?:.*? to 0x(?P<action>\d) |.*?\b(?P<severity>(?i:(?:non-?)?fatal))\b)?'
  example: "node7 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=4242, name=python, GPU has fallen off the bus."
  summaries: ["The driver reported Xid {code} on GPU {gpu}.", The driver reported an Xid.]

- id: sxid
  literals: [" SXid (PCI:"]
  pattern: '(?:(?P<host>[\w.-]+) kernel: .*)?SXid \(PCI:(?P<gpu>[0-9a-fA-F:]{10,14})[^)]*\): (?P<code>\d{1,5}),(?: (?P<severity>(?i:(?:non-?)?fatal|correctable))\b)?'
  example: "nvidia-nvswitch2: SXid (PCI:0000:c1:00.0): 20034, Fatal, Link 30 LTSSM Fault Up"
  summaries: ["An NVSwitch reported SXid {code}.", An NVSwitch reported an SXid.]

- id: gpu-off-the-bus
  literals: [fallen off the bus]
  pattern: '(?:(?P<host>[\w.-]+) kernel: .*)?NVRM: (?:.*?(?P<gpu>[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2}))?.*fallen off the bus'
  example: "NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus."
  summaries: [A GPU has fallen off the bus.]

- id: gpu-init-failed
  literals: [RmInitAdapter failed]
  pattern: '(?:(?P<host>[\w.-]+) kernel: .*)?NVRM: (?:GPU (?P<gpu>[0-9a-fA-F:]{10,14})\S* )?RmInitAdapter failed'
  example: "NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1860)"
  summaries: [The driver could not initialise a GPU.]

- id: kernel-api-mismatch
  cause: gpu.driver-mismatch
  confidence: likely
  literals: ["NVRM: API mismatch"]
  pattern: 'API mismatch(?:.*has the version (?P<library>\d+(?:\.\d+)+))?'
  example: "NVRM: API mismatch: the client has the version 575.57.08, but"
  summaries:
    - A program used driver libraries of release {library}, and the kernel module is of another.
    - A program used driver libraries of another release than the kernel module's.

- id: gpu-dma-blocked
  cause: pcie.iommu
  confidence: likely
  literals: [IO_PAGE_FAULT]
  pattern: 'nvidia (?P<gpu>[0-9a-f:.]{12}): AMD-Vi'
  example: "nvidia 0000:41:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0030 address=0xc0139070 flags=0x0020]"
  summaries: ["The IOMMU blocked a transfer of GPU {gpu}, as it does when GPUs write to each other through it.", The IOMMU blocked a GPU's transfer.]

# Intel's line does not say what kind of device it was.
- id: dma-blocked
  cause: pcie.iommu
  confidence: possible
  likely_with: [first-collective-timeout, benchmark-wrong-values]
  literals: ["] Request device ["]
  pattern: 'DMAR: ?\[DMA (?:Read|Write).*fault addr'
  example: "DMAR: [DMA Write NO_PASID] Request device [3b:00.0] fault addr 0xc0139000 [fault reason 0x05] PTE Write access is not set"
  summaries: ["The IOMMU blocked a device's transfer. That matters if the device is a GPU or a network adapter."]

# The link-errors rule pairs these. A link goes down and up as it is configured, so "booting" marks the first 300 s.
- id: link-went-down
  literals: [": Link down", Link is Down, "1 Link DOWN", "2 Link DOWN"]
  pattern: '(?:(?P<host>[\w.-]+) kernel: )?(?:(?P<booting>\[) *[12]?\d?\d\.\d{6}\] |\[[^\]]*\] )?(?:\w+ [0-9a-f:.]{12}|infiniband) (?P<link>[\w.-]+): (?:.*NIC |Port: \d+ )?Link (?:down|is Down|DOWN)'
  example: "node7 kernel: mlx5_core 0000:3b:00.0 eth2: Link down"
  summaries: ["{link} lost its link.", An interface lost its link.]

- id: link-came-up
  literals: [mlx5_core 0, " Link is Up", Link ACTIVE]
  pattern: '(?:(?P<host>[\w.-]+) kernel: )?(?:\[[^\]]*\] )?(?:\w+ [0-9a-f:.]{12}|infiniband) (?P<link>[\w.-]+): (?:.*NIC |Port: \d+ )?Link (?:up|is Up|ACTIVE)'
  example: "node7 kernel: mlx5_core 0000:3b:00.0 eth2: Link up"
  summaries: ["{link} has a link.", An interface has a link.]

# Containers' interfaces come and go, so only the names of hardware count.
- id: carrier-lost
  literals: [Lost carrier, lost carrier]
  pattern: '(?:(?P<host>[\w.-]+) )?systemd-networkd\[\d+\]: (?P<link>(?:ib|en|eth|rdma|bond)[\w.-]*): [Ll]ost carrier'
  example: "node7 systemd-networkd[812]: ib2: Lost carrier"
  summaries: ["{link} lost its link.", An interface lost its link.]

- id: carrier-gained
  literals: [Gained carrier]
  pattern: '(?:(?P<host>[\w.-]+) )?systemd-networkd\[\d+\]: (?P<link>(?:ib|en|eth|rdma|bond)[\w.-]*): Gained carrier'
  example: "node7 systemd-networkd[812]: ib2: Gained carrier"
  summaries: ["{link} has a link.", An interface has a link.]
