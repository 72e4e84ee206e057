- cause: pcie.acs
  means: >-
    ACS makes a PCIe switch send traffic between its devices up to the CPU for checking. Direct transfers between GPUs,
    or from GPU to NIC, then slow down or hang.
  signs: >-
    A switch port between two such devices of the job redirects requests or completions, or has egress control, on
    bare-metal x86. In a log, RDMA completion status 4 points to it. The proof is a run that works without peer traffic.
  looks_like: >-
    ACS on ports off the path, and source validation alone, are harmless. Virtual machines and Grace need ACS, and
    NVLink and GeForce cards do not use these paths. Status 11 is only the peer's side.
  limits: >-
    Reading ACS needs root with CAP_SYS_ADMIN. For a slow job, ACS on the path is likely.

- cause: pcie.iommu
  means: >-
    The IOMMU translates the addresses that devices use. On bare metal, direct transfers between GPUs or to a NIC can
    then fail, hang or slow down.
  signs: >-
    One of two devices that talk directly is in an IOMMU group of type DMA or DMA-FQ, on bare-metal x86. The kernel may
    log IO_PAGE_FAULT for a GPU, or a DMAR fault while the first collective times out.
  looks_like: >-
    An IOMMU in passthrough, with iommu=pt, is on and harmless. Virtual machines and Grace need it as it is. Another
    device's fault, and GeForce cards, do not count.
  limits: >-
    For a slow job it is likely when ACS cannot be read and nothing else is wrong, and possible when ACS is known to be
    off.

- cause: pcie.p2p-broken
  means: >-
    The driver offers direct transfers between two GPUs over PCIe, and the board does not deliver them. The first
    collective waits for ever.
  signs: >-
    A job on one node is stuck past bootstrap, or nccl-tests prints its header and no result, and neither ACS nor the
    IOMMU is shown. The proof is a run that works with NCCL_P2P_DISABLE=1.
  looks_like: >-
    A rank that never calls the first collective leaves the same silence. GPUs on NVLink, and a job that already has
    that setting, do not use this path.
  limits: >-
    Nothing that can be read proves it, so the node and its logs make it only possible.

- cause: pcie.gpu-nic-distance
  means: >-
    A GPU sends through a NIC that is not on its PCIe switch. Its data crosses a CPU, and NCCL usually gives up
    GPUDirect RDMA for it.
  signs: >-
    The GPU uses a far NIC while a nearer one, as fast and of the same kind, is active and unused. Or up to a quarter of
    the GPUs have no NIC near, on a node with one for each. In a log, GDRDMA is missing although the adapters can reach
    GPU memory.
  looks_like: >-
    On a node with few NICs, GPUs reach them over NVLink by design. "Disabled for GPU" beside an "Enabled" for the same
    GPU is NCCL trying each pair. TCP, and a Grace GPU with a NIC of its own CPU, do not count.
  limits: >-
    It is only possible when no GPU has a NIC near, and in a virtual machine that hides its switches and has several
    adapters but no NCCL_TOPO_FILE.

- cause: pcie.oversubscribed
  means: >-
    Several NICs sit behind one PCIe switch, and their GPUs are on the other side of its uplink. The uplink carries less
    than the NICs could.
  signs: >-
    The NICs' line rates add up to more than the uplink's. They have no way to their nearest GPUs but across it.
  looks_like: >-
    DGX and HGX boards share uplinks by design, but keep each GPU and its NIC on one switch. The tree that a virtual
    machine shows is not the real one.
  limits: >-
    The NICs must have a quarter more line rate than the uplink.

- cause: pcie.link-degraded
  means: >-
    A PCIe link came up with fewer lanes or at a lower speed than both its ends support. A badly seated card or riser is
    the usual reason. Everything that crosses it slows down.
  signs: >-
    The link of a NIC, a switch or a busy GPU runs below the lesser of its two ends' maxima. Another card of the model
    at full speed confirms it, if the link limits collectives.
  looks_like: >-
    An idle GPU lowers its link speed to save power, and a fast card in a slower slot is as designed. Virtual machines
    and the PCIe link of a Grace GPU are not judged.
  limits: >-
    A GPU must be 30% busy. It is only possible when a NIC's link still carries its port's rate, or when all cards of a
    model lack the same lanes.
