host: desk-01
vendor: Example Systems
product: WRX80 Workstation
cpu: {vendor: AuthenticAMD, model: AMD Ryzen Threadripper PRO 5975WX 32-Cores, link: 16 x16, numa: [0-63]}
iommu: identity
acs: {roots: 0}
nfs: 192.0.2.100
job: {nodes: 1}
networks:
  office: {layer: Ethernet, gigabits: 1, job: true, nfs: true, events: {rx_dropped: {total: 5000, rise: 1}, carrier_changes: {total: 6}}}
  uncabled: {layer: Ethernet}
roots:
  - {port: "00:01.1", numa: -1, below: [{is: rtx6000, at: "01"}]}
  - {port: "20:01.1", numa: -1, below: [{is: nvme, at: "21"}]}
  - port: "20:01.2"
    numa: -1
    below:
      - {is: x550, at: "22:00.0", interface: enp34s0f0, on: office, address: 192.0.2.11/24}
      - {is: x550, at: "22:00.1", interface: enp34s0f1, on: uncabled}
  - {port: "40:01.1", numa: -1, below: [{is: rtx6000, at: "41"}]}
  - {port: "60:03.1", numa: -1, below: [{is: rtx6000, at: "61", spare: true}]}
