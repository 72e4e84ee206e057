host: hgx-01
vendor: Example Systems
product: HGX H100 8-GPU
cpu: {vendor: GenuineIntel, model: Intel(R) Xeon(R) Platinum 8480C, link: 32 x16, numa: ["0-55,112-167", "56-111,168-223"]}
iommu: identity
acs: {roots: 0x1d, switches: 0}
modules: {nvidia_peermem: 570.172.08, mlx5_core: 24.10-1.1.4, mlx_compat: "4.6"}
nfs: 198.51.100.100
job:
  nodes: 4
  nvlink: switch
  moves: 120
  env: {NCCL_SOCKET_IFNAME: enp41s0f1, NCCL_IB_HCA: "=mlx5_0,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_9,mlx5_10,mlx5_11"}
networks:
  compute:
    layer: InfiniBand
    gigabits: 400
    lanes: 4X NDR
    mtu: 4092
    data: true
    moves: 20
    events:
      port_xmit_wait: {total: 1.2e9, rise: 150000}
      link_downed: {total: 2}
      symbol_error: {total: 6}
      port_rcv_errors: {total: 1}
      local_ack_timeout_err: {total: 14}
      req_cqe_flush_error: {total: 300}
  storage: {layer: InfiniBand, gigabits: 200, lanes: 4X HDR, mtu: 4092, nfs: true}
  front: {layer: Ethernet, gigabits: 100, lanes: 2X HDR, job: true, events: {rx_dropped: {total: 900}, carrier_changes: {total: 3}}}
  management: {layer: Ethernet, gigabits: 1}
  uncabled: {layer: InfiniBand, mtu: 4092}
roots:
  - port: "00:0e.0"
    numa: 0
    below:
      - is: switchtec
        at: "05"
        below:
          - {is: nvswitch3, at: "07"}
          - {is: nvswitch3, at: "08"}
          - {is: nvswitch3, at: "09"}
          - {is: nvswitch3, at: "0a"}
  - {port: "00:10.0", numa: 0, below: [{is: i210, at: "0b", interface: eno1, on: management, address: 198.51.100.139/25}]}
  - port: "15:01.0"
    numa: 0
    below:
      - is: cx7-switch
        at: "16"
        below:
          - {is: cx7, at: "18", rdma: mlx5_0, interface: ibp24s0, on: compute}
          - {is: cx7-switch, at: "19", below: [{is: h100, at: "1b"}]}
  - port: "26:01.0"
    numa: 0
    below:
      - is: pex89000
        at: "27"
        below:
          - {is: cx7-dual, at: "29:00.0", rdma: mlx5_1, interface: ibp41s0f0, on: storage, address: 198.51.100.11/25}
          - {is: cx7-dual, at: "29:00.1", rdma: mlx5_2, interface: enp41s0f1, on: front, address: 192.0.2.11/24}
          - {is: nvme, at: "2a"}
          - {is: nvme, at: "2b"}
  - port: "3d:01.0"
    numa: 0
    below:
      - is: cx7-switch
        at: "3e"
        below:
          - {is: cx7, at: "40", rdma: mlx5_3, interface: ibp64s0, on: compute}
          - {is: cx7-switch, at: "41", below: [{is: h100, at: "43"}]}
  - port: "4c:01.0"
    numa: 0
    below:
      - is: cx7-switch
        at: "4d"
        below:
          - {is: cx7, at: "4f", rdma: mlx5_4, interface: ibp79s0, on: compute}
          - {is: cx7-switch, at: "50", below: [{is: h100, at: "52"}]}
  - port: "5b:01.0"
    numa: 0
    below:
      - is: cx7-switch
        at: "5c"
        below:
          - {is: cx7, at: "5e", rdma: mlx5_5, interface: ibp94s0, on: compute}
          - {is: cx7-switch, at: "5f", below: [{is: h100, at: "61"}]}
  - port: "97:01.0"
    numa: 1
    below:
      - is: cx7-switch
        at: "98"
        below:
          - {is: cx7, at: "9a", rdma: mlx5_6, interface: ibp154s0, on: compute}
          - {is: cx7-switch, at: "9b", below: [{is: h100, at: "9d"}]}
  - port: "a7:01.0"
    numa: 1
    below:
      - is: pex89000
        at: "a8"
        below:
          - {is: cx7-dual, at: "aa:00.0", rdma: mlx5_7, interface: ibp170s0f0, on: storage}
          - {is: cx7-dual, at: "aa:00.1", rdma: mlx5_8, interface: ibp170s0f1, on: uncabled}
          - {is: nvme, at: "ab"}
          - {is: nvme, at: "ac"}
  - port: "bd:01.0"
    numa: 1
    below:
      - is: cx7-switch
        at: "be"
        below:
          - {is: cx7, at: "c0", rdma: mlx5_9, interface: ibp192s0, on: compute}
          - {is: cx7-switch, at: "c1", below: [{is: h100, at: "c3"}]}
  - port: "cb:01.0"
    numa: 1
    below:
      - is: cx7-switch
        at: "cc"
        below:
          - {is: cx7, at: "ce", rdma: mlx5_10, interface: ibp206s0, on: compute}
          - {is: cx7-switch, at: "cf", below: [{is: h100, at: "d1"}]}
  - port: "d9:01.0"
    numa: 1
    below:
      - is: cx7-switch
        at: "da"
        below:
          - {is: cx7, at: "dc", rdma: mlx5_11, interface: ibp220s0, on: compute}
          - {is: cx7-switch, at: "dd", below: [{is: h100, at: "df"}]}
