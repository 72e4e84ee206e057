
- id: pcie.acs
  title: ACS redirects peer traffic
  advice:
    - kind: test
      text: TODO

- id: pcie.iommu
  title: The IOMMU translates peer traffic
  advice:
    - kind: test
      text: TODO

- id: pcie.p2p-broken
  title: Traffic between GPUs hangs
  advice:
    - kind: test
      text: TODO
