- id: pcie.acs
  title: ACS redirects peer traffic
  owner: admin
  explains: [pcie.p2p-broken]
  advice:
    - kind: test
      unless: own_test
      text: Run the job once without peer traffic between GPUs. If it then works, PCIe is the cause.
      set: [NCCL_P2P_DISABLE=1]
    - kind: test
      when: gpudirect
      unless: slow
      text: Run the job once without peer traffic between GPUs and NICs. If it then works, PCIe is the cause.
      set: [NCCL_P2P_DISABLE=1, NCCL_NET_GDR_LEVEL=LOC]
    - kind: fix
      when: translated
      text: Put the IOMMU in passthrough first, which needs a reboot. While it translates, peer traffic has to go through it.
    - kind: fix
      when: bridges
      text: >-
        Drain the node, then turn ACS off on these bridges. It lasts until the next reboot, and ends the isolation
        that passing a device to a virtual machine needs.
      command: for bridge in $(echo {bridges}); do sudo setpci -s "$bridge" ECAP_ACS+0x6.w=0000; done
    - kind: fix
      when: bridges
      text: To make it last, run that at each boot, or turn ACS off in the firmware's settings, which needs a reboot.
    - kind: test
      unless: bridges
      text: On bare-metal x86, look for ReqRedir+ on the switches above the GPUs. Virtual machines and Grace need ACS as it is.
      command: sudo lspci -vvv | grep -E '^[0-9a-f]|ACSCtl'

- id: pcie.iommu
  title: The IOMMU translates peer traffic
  owner: admin
  explains: [pcie.p2p-broken]
  advice:
    - kind: test
      unless: own_test
      text: Run the job once without peer traffic between GPUs. If it then works, PCIe is the cause.
      set: [NCCL_P2P_DISABLE=1]
    - kind: test
      when: gpudirect
      unless: slow
      text: Run the job once without peer traffic between GPUs and NICs. If it then works, PCIe is the cause.
      set: [NCCL_P2P_DISABLE=1, NCCL_NET_GDR_LEVEL=LOC]
    - kind: fix
      text: This needs a drain and a reboot. Add iommu=pt to the kernel's command line. Afterwards the group of {translated} should read "identity".
      command: cat /sys/bus/pci/devices/{translated}/iommu_group/type
    - kind: test
      unless: translated
      text: On bare-metal x86, DMA or DMA-FQ here calls for iommu=pt and a reboot. Virtual machines and Grace need the IOMMU as it is.
      command: cat /sys/kernel/iommu_groups/*/type | sort | uniq -c

- id: pcie.p2p-broken
  title: Traffic between GPUs hangs
  owner: admin
  advice:
    - kind: test
      text: Run the job once without peer traffic between GPUs. If it then works, keep the setting for now; data goes through host memory, more slowly.
      set: [NCCL_P2P_DISABLE=1]
    - kind: test
      text: When the GPUs are free, run p2pBandwidthLatencyTest from NVIDIA's CUDA samples. If it hangs between {gpus} too, the fault lies below NCCL.
    - kind: fix
      text: See which pairs the driver offers peer traffic for, and take that to the vendor. A new driver or firmware needs a reboot.
      command: nvidia-smi topo -p2p r

- id: pcie.gpu-nic-distance
  title: A GPU is far from its NIC
  owner: user
  role: costs-speed
  advice:
    - kind: fix
      text: Let NCCL use the NIC beside each GPU, on every node. First make sure that those NICs are on the job's network.
      set: ["NCCL_IB_HCA=={nearer}"]
    - kind: fix
      text: Give the job {barred}, which it cannot open now, or give it the GPUs beside the NICs that it has.
    - kind: fix
      when: hidden
      text: Give NCCL the cloud's topology file for this type of machine. Its GPU images usually hold one.
      set: [NCCL_TOPO_FILE=/path/to/topo.xml]
    - kind: fix
      text: Drain the node. The NIC beside GPU {stranded} is in the wrong slot or has left the bus; compare with a good node.
      command: unstick topology
    - kind: test
      unless: placed
      text: >-
        On the node, see whether any NIC shares a PCIe switch with the job's GPUs. If one does, let the job use it. In a
        virtual machine, set NCCL_TOPO_FILE to the cloud's topology file.
      command: unstick topology
    - kind: test
      unless: stranded
      text: >-
        If no NIC is nearer, time one run with GPUDirect RDMA forced. It may gain nothing, or lose: many CPUs pass such
        traffic more slowly than a copy. Then the node is at the limit of its design.
      set: [NCCL_NET_GDR_LEVEL=SYS]

- id: pcie.oversubscribed
  title: A PCIe switch's uplink is too narrow
  owner: admin
  role: costs-speed
  advice:
    - kind: test
      text: See which GPUs and NICs share a switch. Traffic between those never crosses its uplink, so give the job such pairs if there are any.
      command: unstick topology
    - kind: fix
      text: Otherwise drain the node and move cards, so that each NIC shares a switch with the GPUs that it serves. No setting widens an uplink.

- id: pcie.link-degraded
  title: A PCIe link runs below its speed
  owner: admin
  role: costs-speed
  advice:
    - kind: fix
      text: >-
        Drain the node and power it off and on, which trains the link of {device} again. If it stays low, reseat the card
        and its riser, and check the slot's speed and lanes in the firmware's settings.
    - kind: test
      text: For the ticket, compare LnkSta with LnkCap. Read a GPU's while it is under load.
      command: sudo lspci -vv -s {device} | grep -E 'LnkCap:|LnkSta:'
    - kind: test
      text: See which paths cross the link.
      command: unstick topology
