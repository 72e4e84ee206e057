host: grace-01
vendor: Example Systems
product: Quad GH200
cpu: {vendor: NVIDIA, soc: "jep106:036b:0241", link: 32 x16, numa: [0-71, 72-143, 144-215, 216-287]}
iommu: DMA-FQ
acs: {roots: 0x1d}
nfs: 192.0.2.100
job: {nodes: 4, nvlink: direct, moves: 40}
networks:
  compute:
    layer: InfiniBand
    gigabits: 200
    lanes: 2X NDR
    mtu: 4092
    data: true
    moves: 10
    events:
      port_xmit_wait: {total: 1.2e9, rise: 150000}
      link_downed: {total: 2}
      symbol_error: {total: 6}
      port_rcv_errors: {total: 1}
      local_ack_timeout_err: {total: 14}
      req_cqe_flush_error: {total: 300}
  front: {layer: Ethernet, gigabits: 10, job: true, nfs: true}
  uncabled: {layer: Ethernet}
roots:
  - {port: "0000:00:00.0", numa: 0, below: [{is: cx7, at: "0000:01:00.0", rdma: mlx5_0, interface: ib0, on: compute}]}
  - {port: "0004:00:00.0", numa: 0, link: 32 x4, below: [{is: nvme, at: "0004:01:00.0"}]}
  - port: "0006:00:00.0"
    numa: 0
    below:
      - {is: x550, at: "0006:01:00.0", interface: enP6p1s0f0, on: front, address: 192.0.2.11/24}
      - {is: x550, at: "0006:01:00.1", interface: enP6p1s0f1, on: uncabled}
  - {port: "0009:00:00.0", numa: 0, link: 16 x1, below: [{is: gh200, at: "0009:01:00.0"}]}
  - {port: "0010:00:00.0", numa: 1, below: [{is: cx7, at: "0010:01:00.0", rdma: mlx5_1, interface: ib1, on: compute}]}
  - {port: "0019:00:00.0", numa: 1, link: 16 x1, below: [{is: gh200, at: "0019:01:00.0"}]}
  - {port: "0020:00:00.0", numa: 2, below: [{is: cx7, at: "0020:01:00.0", rdma: mlx5_2, interface: ib2, on: compute}]}
  - {port: "0029:00:00.0", numa: 2, link: 16 x1, below: [{is: gh200, at: "0029:01:00.0"}]}
  - {port: "0030:00:00.0", numa: 3, below: [{is: cx7, at: "0030:01:00.0", rdma: mlx5_3, interface: ib3, on: compute}]}
  - {port: "0039:00:00.0", numa: 3, link: 16 x1, below: [{is: gh200, at: "0039:01:00.0"}]}
