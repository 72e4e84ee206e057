host: vm-01
vendor: Google
product: Google Compute Engine
cpu: {vendor: GenuineIntel, model: Intel(R) Xeon(R) CPU @ 2.20GHz, virtual: true, numa: [0-47]}
nfs: 192.0.2.100
job: {nodes: 4, nvlink: switch, moves: 4}
networks:
  front: {layer: Ethernet, gigabits: 50, mtu: 8896, job: true, data: true, nfs: true, moves: 2.5, events: {rx_dropped: {total: 40}}}
roots:
  - numa: -1
    below:
      - {is: a100, at: "00:04.0"}
      - {is: a100, at: "00:05.0"}
      - {is: a100, at: "00:06.0"}
      - {is: a100, at: "00:07.0"}
      - {is: gvnic, at: "00:08.0", interface: ens8, on: front, address: 192.0.2.11/24}
      - {is: nvme, at: "00:09.0"}
