
- id: collective.wrong-values
  title: A collective gave wrong values
  owner: vendor
  advice:
    - kind: test
      when: several_nodes
      where: stated
      text: Train nothing on these nodes for now. Test each alone; if all pass, the damage is on the way between them.
      command: unstick test nccl
    - kind: test
      unless: several_nodes
      text: Train nothing on these GPUs for now. Run the test again without peer traffic. If it passes, PCIe or NVLink damages data, often through ACS or the IOMMU.
      set: [NCCL_P2P_DISABLE=1, NCCL_NVLS_ENABLE=0]
    - kind: test
      when: several_nodes
      text: Run it again without GPUDirect RDMA. If it passes, the path between GPU and NIC damages data.
      set: [NCCL_NET_GDR_LEVEL=LOC]
    - kind: test
      text: Run it again without LL128, which is safe only on hardware that keeps 128-byte writes whole.
      set: [NCCL_PROTO=^LL128]
    - kind: fix
      text: If it still fails, drain the node and test its GPUs.
      command: dcgmi diag -r 3
