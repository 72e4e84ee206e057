- id: host.differs
  title: Nodes of the same hardware differ
  owner: admin
  role: no-fault
  advice:
    - kind: test
      text: Nothing shows that this does harm. To see whether it does, compare one run on only the nodes that agree.
    - kind: fix
      text: Unless the difference is meant, give every node the same image, firmware and settings.
