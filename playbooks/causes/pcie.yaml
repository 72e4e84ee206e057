- id: pcie.acs
  title: ACS redirects peer traffic
  explains: [pcie.p2p-broken]
  advice:
    - kind: test
      unless: gpudirect
      text: Run the job once without peer traffic between GPUs. If it then works, PCIe is the cause.
      set: [NCCL_P2P_DISABLE=1]
    - kind: test
      when: gpudirect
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
  explains: [pcie.p2p-broken]
  advice:
    - kind: test
      unless: gpudirect
      text: Run the job once without peer traffic between GPUs. If it then works, PCIe is the cause.
      set: [NCCL_P2P_DISABLE=1]
    - kind: test
      when: gpudirect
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
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: pcie.oversubscribed
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: pcie.link-degraded
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}
