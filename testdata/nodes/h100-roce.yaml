host: roce-01
vendor: Example Systems
product: HGX H100 8-GPU
cpu: {vendor: GenuineIntel, model: Intel(R) Xeon(R) Platinum 8480C, link: 32 x16, numa: ["0-55,112-167", "56-111,168-223"]}
acs: {roots: 0, switches: 0}
modules: {nvidia_peermem: 570.172.08, mlx5_core: 24.10-1.1.4, mlx_compat: "4.6"}
nfs: 192.0.2.100
job:
  nodes: 4
  nvlink: switch
  moves: 120
  env: {NCCL_SOCKET_IFNAME: eth0, NCCL_IB_HCA: "^mlx5_8,mlx5_9", NCCL_IB_TC: "106"}
networks:
  compute:
    layer: Ethernet
    gigabits: 400
    lanes: 4X NDR
    mtu: 4200
    data: true
    moves: 20
    events:
      np_ecn_marked_roce_packets: {total: 4e7, rise: 2000}
      np_cnp_sent: {total: 2e7, rise: 900}
      rp_cnp_handled: {total: 2e7, rise: 900}
      rx_prio3_pause: {total: 8e5, rise: 40}
      rx_prio3_pause_duration: {total: 1e7, rise: 500}
      tx_prio3_pause: {total: 9000}
      tx_prio3_pause_duration: {total: 1e5}
      rx_corrected_bits_phy: {total: 3e9, rise: 12000}
      rx_crc_errors_phy: {total: 4}
      link_down_events_phy: {total: 2}
      carrier_changes: {total: 4}
      packet_seq_err: {total: 60}
      out_of_sequence: {total: 60}
      roce_adp_retrans: {total: 25}
  front: {layer: Ethernet, gigabits: 100, lanes: 4X EDR, mtu: 9000, job: true, nfs: true, events: {rx_dropped: {total: 900}}}
  management: {layer: Ethernet, gigabits: 1}
  uncabled: {layer: Ethernet}
roots:
  - {port: "00:10.0", numa: 0, below: [{is: i210, at: "01", interface: eno1, on: management, address: 198.51.100.139/25}]}
  - port: "07:01.0"
    numa: 0
    below:
      - is: pex89000
        at: "08"
        below:
          - is: pex89000
            at: "0a"
            below:
              - {is: cx7-ethernet, at: "0c", rdma: mlx5_0, interface: rdma0, on: compute, address: 203.0.113.11/27}
          - {is: pex89000, at: "0d", below: [{is: h100, at: "0f"}]}
          - {is: nvme, at: "10"}
  - port: "25:01.0"
    numa: 0
    below:
      - is: pex89000
        at: "26"
        below:
          - is: pex89000
            at: "28"
            below:
              - {is: cx7-ethernet, at: "2a", rdma: mlx5_1, interface: rdma1, on: compute, address: 203.0.113.43/27}
          - {is: pex89000, at: "2b", below: [{is: h100, at: "2d"}]}
          - {is: nvme, at: "2e"}
  - port: "3c:01.0"
    numa: 0
    below:
      - is: pex89000
        at: "3d"
        below:
          - is: pex89000
            at: "3f"
            below:
              - {is: cx7-ethernet, at: "41", rdma: mlx5_2, interface: rdma2, on: compute, address: 203.0.113.75/27}
          - {is: pex89000, at: "42", below: [{is: h100, at: "44"}]}
          - {is: nvme, at: "45"}
  - port: "53:01.0"
    numa: 0
    below:
      - is: pex89000
        at: "54"
        below:
          - is: pex89000
            at: "56"
            below:
              - {is: cx7-ethernet, at: "58", rdma: mlx5_3, interface: rdma3, on: compute, address: 203.0.113.107/27}
          - {is: pex89000, at: "59", below: [{is: h100, at: "5b"}]}
          - {is: nvme, at: "5c"}
  - port: "70:01.0"
    numa: 0
    below:
      - is: switchtec
        at: "71"
        below:
          - {is: nvswitch3, at: "73"}
          - {is: nvswitch3, at: "74"}
          - {is: nvswitch3, at: "75"}
          - {is: nvswitch3, at: "76"}
  - port: "81:01.0"
    numa: 1
    below:
      - is: pex89000
        at: "82"
        below:
          - is: pex89000
            at: "84"
            below:
              - {is: cx7-ethernet, at: "86", rdma: mlx5_4, interface: rdma4, on: compute, address: 203.0.113.139/27}
          - {is: pex89000, at: "87", below: [{is: h100, at: "89"}]}
          - {is: nvme, at: "8a"}
  - port: "a0:01.0"
    numa: 1
    below:
      - is: pex89000
        at: "a1"
        below:
          - is: pex89000
            at: "a3"
            below:
              - {is: cx7-ethernet, at: "a5", rdma: mlx5_5, interface: rdma5, on: compute, address: 203.0.113.171/27}
          - {is: pex89000, at: "a6", below: [{is: h100, at: "a8"}]}
          - {is: nvme, at: "a9"}
  - port: "b8:01.0"
    numa: 1
    below:
      - is: pex89000
        at: "b9"
        below:
          - is: pex89000
            at: "bb"
            below:
              - {is: cx7-ethernet, at: "bd", rdma: mlx5_6, interface: rdma6, on: compute, address: 203.0.113.203/27}
          - {is: pex89000, at: "be", below: [{is: h100, at: "c0"}]}
          - {is: nvme, at: "c1"}
  - port: "d0:01.0"
    numa: 1
    below:
      - is: pex89000
        at: "d1"
        below:
          - is: pex89000
            at: "d3"
            below:
              - {is: cx7-ethernet, at: "d5", rdma: mlx5_7, interface: rdma7, on: compute, address: 203.0.113.235/27}
          - {is: pex89000, at: "d6", below: [{is: h100, at: "d8"}]}
          - {is: nvme, at: "d9"}
  - port: "e0:01.0"
    numa: 1
    below:
      - {is: cx6-dx, at: "e1:00.0", rdma: mlx5_8, interface: eth0, on: front, address: 192.0.2.11/24}
      - {is: cx6-dx, at: "e1:00.1", rdma: mlx5_9, interface: eth1, on: uncabled}
