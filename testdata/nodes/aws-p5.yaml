host: p5-01
vendor: Amazon EC2
product: p5.48xlarge
cpu: {vendor: AuthenticAMD, model: AMD EPYC 7R13 Processor, virtual: true, link: 16 x16, numa: ["0-47,96-143", "48-95,144-191"]}
modules: {efa: 2.15.0g}
nfs: 192.0.2.100
job: {nodes: 4, nvlink: switch, moves: 120, env: {LD_LIBRARY_PATH: "/opt/amazon/efa/lib:/opt/amazon/ofi-nccl/lib"}}
networks:
  compute:
    layer: Unknown
    gigabits: 100
    lanes: 4X EDR
    data: true
    moves: 5
    events: {retrans_pkts: {total: 90000, rise: 8}, retrans_timeout_events: {total: 12}, rx_drops: {total: 3}}
  front: {layer: Ethernet, gigabits: 100, mtu: 9001, job: true, nfs: true, events: {bw_in_allowance_exceeded: {total: 7000}}}
roots:
  - {numa: -1, below: [{is: ena, at: "00:05.0", interface: ens5, on: front, address: 192.0.2.11/24}]}
  - port: "44:00.0"
    numa: 0
    below:
      - is: nitro-switch
        at: "45"
        below:
          - {is: efa, at: "4f", rdma: rdmap79s0, on: compute}
          - {is: efa, at: "50", rdma: rdmap80s0, on: compute}
          - {is: efa, at: "51", rdma: rdmap81s0, on: compute}
          - {is: efa, at: "52", rdma: rdmap82s0, on: compute}
          - {is: h100, at: "53"}
          - {is: nitro-nvme, at: "54"}
  - port: "55:00.0"
    numa: 0
    below:
      - is: nitro-switch
        at: "56"
        below:
          - {is: efa, at: "60", rdma: rdmap96s0, on: compute}
          - {is: efa, at: "61", rdma: rdmap97s0, on: compute}
          - {is: efa, at: "62", rdma: rdmap98s0, on: compute}
          - {is: efa, at: "63", rdma: rdmap99s0, on: compute}
          - {is: h100, at: "64"}
          - {is: nitro-nvme, at: "65"}
  - port: "66:00.0"
    numa: 0
    below:
      - is: nitro-switch
        at: "67"
        below:
          - {is: efa, at: "71", rdma: rdmap113s0, on: compute}
          - {is: efa, at: "72", rdma: rdmap114s0, on: compute}
          - {is: efa, at: "73", rdma: rdmap115s0, on: compute}
          - {is: efa, at: "74", rdma: rdmap116s0, on: compute}
          - {is: h100, at: "75"}
          - {is: nitro-nvme, at: "76"}
  - port: "77:00.0"
    numa: 0
    below:
      - is: nitro-switch
        at: "78"
        below:
          - {is: efa, at: "82", rdma: rdmap130s0, on: compute}
          - {is: efa, at: "83", rdma: rdmap131s0, on: compute}
          - {is: efa, at: "84", rdma: rdmap132s0, on: compute}
          - {is: efa, at: "85", rdma: rdmap133s0, on: compute}
          - {is: h100, at: "86"}
          - {is: nitro-nvme, at: "87"}
  - port: "88:00.0"
    numa: 1
    below:
      - is: nitro-switch
        at: "89"
        below:
          - {is: efa, at: "93", rdma: rdmap147s0, on: compute}
          - {is: efa, at: "94", rdma: rdmap148s0, on: compute}
          - {is: efa, at: "95", rdma: rdmap149s0, on: compute}
          - {is: efa, at: "96", rdma: rdmap150s0, on: compute}
          - {is: h100, at: "97"}
          - {is: nitro-nvme, at: "98"}
  - port: "99:00.0"
    numa: 1
    below:
      - is: nitro-switch
        at: "9a"
        below:
          - {is: efa, at: "a4", rdma: rdmap164s0, on: compute}
          - {is: efa, at: "a5", rdma: rdmap165s0, on: compute}
          - {is: efa, at: "a6", rdma: rdmap166s0, on: compute}
          - {is: efa, at: "a7", rdma: rdmap167s0, on: compute}
          - {is: h100, at: "a8"}
          - {is: nitro-nvme, at: "a9"}
  - port: "aa:00.0"
    numa: 1
    below:
      - is: nitro-switch
        at: "ab"
        below:
          - {is: efa, at: "b5", rdma: rdmap181s0, on: compute}
          - {is: efa, at: "b6", rdma: rdmap182s0, on: compute}
          - {is: efa, at: "b7", rdma: rdmap183s0, on: compute}
          - {is: efa, at: "b8", rdma: rdmap184s0, on: compute}
          - {is: h100, at: "b9"}
          - {is: nitro-nvme, at: "ba"}
  - port: "bb:00.0"
    numa: 1
    below:
      - is: nitro-switch
        at: "bc"
        below:
          - {is: efa, at: "c6", rdma: rdmap198s0, on: compute}
          - {is: efa, at: "c7", rdma: rdmap199s0, on: compute}
          - {is: efa, at: "c8", rdma: rdmap200s0, on: compute}
          - {is: efa, at: "c9", rdma: rdmap201s0, on: compute}
          - {is: h100, at: "ca"}
          - {is: nitro-nvme, at: "cb"}
  - port: "cc:00.0"
    numa: 1
    below:
      - is: nitro-switch
        at: "cd"
        below:
          - {is: nvswitch3, at: "cf"}
          - {is: nvswitch3, at: "d0"}
          - {is: nvswitch3, at: "d1"}
          - {is: nvswitch3, at: "d2"}
