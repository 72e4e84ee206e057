- id: net.mtu-mismatch
  title: Large packets vanish on the path
  explains: [net.no-route, net.firewall]
  advice:
    - kind: fix
      text: Have the network team set MTU {mtu} on every port between the nodes. This ping fails until they have.
      command: ping -c3 -M do -s {ping_size} {peer}
    - kind: workaround
      text: Until then, lower the MTU on every node, and restart the job.
      command: sudo ip link set {interface} mtu {safe_mtu}
    - kind: test
      unless: peer
      text: Find the largest packet that reaches another node of the job.
      command: tracepath -n PEER

- id: rdma.link-degraded
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: rdma.link-flap
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: rdma.congestion
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}

- id: net.link-errors
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}
