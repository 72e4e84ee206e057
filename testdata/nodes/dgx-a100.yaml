host: dgx-01
vendor: NVIDIA
product: DGXA100 920-23687-2530-000
cpu:
  vendor: AuthenticAMD
  model: AMD EPYC 7742 64-Core Processor
  link: 16 x16
  persocket: 4
  numa: ["0-15,128-143", "16-31,144-159", "32-47,160-175", "48-63,176-191", "64-79,192-207", "80-95,208-223", "96-111,224-239", "112-127,240-255"]
iommu: identity
acs: {roots: 0, switches: 0}
modules: {nvidia_peermem: 570.172.08, mlx5_core: 24.10-1.1.4, mlx_compat: "4.6"}
nfs: 198.51.100.100
job:
  nodes: 4
  nvlink: switch
  moves: 60
  env: {NCCL_SOCKET_IFNAME: enp225s0f1, NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_6,mlx5_7,mlx5_8,mlx5_9"}
networks:
  compute:
    layer: InfiniBand
    gigabits: 200
    lanes: 4X HDR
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
  storage: {layer: InfiniBand, gigabits: 100, lanes: 2X HDR, mtu: 4092, nfs: true}
  front: {layer: Ethernet, gigabits: 100, lanes: 4X EDR, job: true, events: {rx_dropped: {total: 900}, carrier_changes: {total: 3}}}
  management: {layer: Ethernet, gigabits: 1}
  uncabled: {layer: Ethernet}
roots:
  - port: "00:01.1"
    numa: 3
    below:
      - is: pex88000
        at: "01"
        below:
          - {is: pex88000, at: "03", below: [{is: pex88000, at: "05", below: [{is: a100, at: "07"}]}, {is: nvme, at: "09"}]}
          - is: pex88000
            at: "0a"
            below:
              - {is: cx6, at: "0c", rdma: mlx5_0, interface: ibp12s0, on: compute}
              - {is: pex88000, at: "0d", below: [{is: a100, at: "0f"}]}
          - {is: pex88000, at: "10", below: [{is: cx6, at: "12", rdma: mlx5_1, interface: ibp18s0, on: compute}]}
  - {port: "20:03.1", numa: 2, below: [{is: nvme, at: "22"}]}
  - port: "40:01.1"
    numa: 1
    below:
      - is: pex88000
        at: "41"
        below:
          - {is: pex88000, at: "43", below: [{is: pex88000, at: "45", below: [{is: a100, at: "47"}]}]}
          - is: pex88000
            at: "49"
            below:
              - {is: cx6, at: "4b", rdma: mlx5_2, interface: ibp75s0, on: compute}
              - {is: pex88000, at: "4c", below: [{is: a100, at: "4e"}]}
          - {is: pex88000, at: "50", below: [{is: nvme, at: "52"}, {is: cx6, at: "54", rdma: mlx5_3, interface: ibp84s0, on: compute}]}
  - port: "60:03.1"
    numa: 0
    below:
      - {is: cx6-dual, at: "61:00.0", rdma: mlx5_4, interface: ibp97s0f0, on: storage, address: 198.51.100.11/25}
      - {is: cx6-dual, at: "61:00.1", rdma: mlx5_5, interface: enp97s0f1, on: uncabled}
  - port: "80:01.1"
    numa: 7
    below:
      - is: pex88000
        at: "81"
        below:
          - {is: pex88000, at: "83", below: [{is: pex88000, at: "85", below: [{is: a100, at: "87"}]}, {is: nvme, at: "8a"}]}
          - is: pex88000
            at: "8b"
            below:
              - {is: cx6, at: "8d", rdma: mlx5_6, interface: ibp141s0, on: compute}
              - {is: pex88000, at: "8e", below: [{is: a100, at: "90"}]}
          - {is: pex88000, at: "92", below: [{is: cx6, at: "94", rdma: mlx5_7, interface: ibp148s0, on: compute}]}
  - port: "b0:01.1"
    numa: 5
    below:
      - is: pex88000
        at: "b1"
        below:
          - {is: pex88000, at: "b3", below: [{is: pex88000, at: "b5", below: [{is: a100, at: "b7"}]}]}
          - is: pex88000
            at: "b8"
            below:
              - {is: cx6, at: "ba", rdma: mlx5_8, interface: ibp186s0, on: compute}
              - {is: pex88000, at: "bb", below: [{is: a100, at: "bd"}]}
          - is: pex88000
            at: "be"
            below:
              - is: pex88000
                at: "c2"
                below:
                  - {is: nvswitch2, at: "c4"}
                  - {is: nvswitch2, at: "c5"}
                  - {is: nvswitch2, at: "c6"}
                  - {is: nvswitch2, at: "c7"}
                  - {is: nvswitch2, at: "c8"}
                  - {is: nvswitch2, at: "c9"}
              - {is: nvme, at: "ca"}
              - {is: cx6, at: "cc", rdma: mlx5_9, interface: ibp204s0, on: compute}
  - port: "e0:03.1"
    numa: 4
    below:
      - {is: cx6-dual, at: "e1:00.0", rdma: mlx5_10, interface: enp225s0f0, on: uncabled}
      - {is: cx6-dual, at: "e1:00.1", rdma: mlx5_11, interface: enp225s0f1, on: front, address: 192.0.2.11/24}
  - {port: "e0:03.2", numa: 4, below: [{is: i210, at: "e2", interface: enp226s0, on: management, address: 198.51.100.139/25}]}
