# Gloo carries PyTorch's CPU collectives, and the control groups of vLLM and SGLang. It listens on the address of
# GLOO_SOCKET_IFNAME, else on what the node's name resolves to, else on loopback. See store.yaml for the ids.

- id: gloo-no-interface
  cause: net.no-interface
  literals: ["Unable to find address for: "]
  pattern: 'ifa != nullptr.*Unable to find address for: ?(?P<gloo_ifname>\S*)|^\W*Unable to find address for: (?P<gloo_ifname>\S+)'
  example: "RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:84] ifa != nullptr. Unable to find address for: eth7"
  confidence: confirmed
  summaries:
    - GLOO_SOCKET_IFNAME names "{gloo_ifname}", and the node has no such interface with an address. Gloo takes exact names only.
    - GLOO_SOCKET_IFNAME names an interface that the node does not have. Gloo takes exact names only.

- id: lookup-gloo
  literals: ["Unable to find address for"]
  pattern: 'rp != nullptr.*Unable to find address for: |Unable to find address for \S+; bind'
  example: "RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:127] rp != nullptr. Unable to find address for: node2"
  symptom: init-hang
  suspects: [rendezvous.name-resolution]
  summaries: [The node's own name does not resolve to any of its addresses.]

- id: gloo-families
  cause: net.address-family
  literals: ["ss1.ss_family == ", address family mismatch]
  example: "RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:276] ss1.ss_family == ss2.ss_family. 2 vs 10"
  confidence: confirmed
  summaries: ["One rank gave Gloo an IPv4 address and another an IPv6 one. Set GLOO_SOCKET_IFNAME to interfaces of one family."]

- id: taken-gloo
  literals: ["bind: Address already in use", "listen: Address already in use"]
  pattern: 'gloo/transport/'
  example: "RuntimeError: [gloo/transport/tcp/socket.cc:75] bind: Address already in use"
  symptom: init-hang
  suspects: [rendezvous.port-in-use]
  summaries: ["Gloo got no port to listen on. It takes any that is free, so the ephemeral ports may have run out."]

- id: gloo-fell-back
  literals: [Unable to resolve hostname to a (local) address]
  example: "Warning: Unable to resolve hostname to a (local) address. Using the loopback address as fallback."
  summaries: ["Gloo listens on loopback, which does no harm to a job on one node."]

- id: gloo-calls-loopback
  literals: ["remote=[127.", "remote=[::1]", "connect [127.", "connect [::1]"]
  pattern: 'Connection refused,\s+remote=\[(?P<peer>127[\d.]+|::1)\]|connect \[(?P<peer>127[\d.]+|::1)\]:\d+: Connection refused|^\s*remote=\[(?P<peer>127[\d.]+|::1)\]'
  example: "ERROR failed to connect, willRetry=1, retry=1, error=SO_ERROR: Connection refused, remote=[127.0.1.1]:61869$1"
  summaries:
    - A rank told the others to call it at {peer}, because its node's name resolves to loopback or not at all.
    - A rank told the others to call it on loopback, because its node's name resolves to that or not at all.

- id: gloo-mesh-failed
  literals: [Gloo connectFullMesh failed, "] connect [", "] Connect timeout"]
  pattern: 'Gloo connectFullMesh failed|gloo/transport/tcp/pair\.\w+:\d+\] [Cc]onnect'
  example: "RuntimeError: Gloo connectFullMesh failed with [gloo/transport/tcp/pair.h:311] Connect timeout [none]"
  symptom: init-hang
  suspects: [net.firewall, rendezvous.name-resolution, net.wrong-interface]
  summaries: ["The ranks met at the master, but Gloo cannot connect them to each other on its own ports."]

# A Gloo of 2023 and 2024 loses the reason of a failed connect, and the address with it.
- id: gloo-reason-lost
  cause: net.wrong-interface
  literals: [Gloo connectFullMesh failed]
  pattern: 'pair\.cc:\d+\] no error'
  example: "RuntimeError: Gloo connectFullMesh failed with [gloo/transport/tcp/pair.cc:144] no error"
  confidence: possible
  symptom: init-hang
  summaries: ["Gloo could not call a peer, which most often listens on loopback. Set GLOO_SOCKET_IFNAME on every node."]

- id: gloo-calls-link-local
  cause: net.wrong-interface
  literals: ["remote=[fe80:", "connect [fe80:", "remote=[169.254.", "connect [169.254.", "remote=[172.17.0.1]", "connect [172.17.0.1]"]
  pattern: '(?:(?:Error|failed with).*remote=|Error.*connect )\[(?P<peer>[0-9a-f:.]+)'
  example: "RuntimeError: Gloo connectFullMesh failed with timed out connecting: SO_ERROR: Connection refused, remote=[172.17.0.1]:4021"
  confidence: likely
  summaries:
    - A rank told the others to call it at {peer}, which only its own node can reach. Set GLOO_SOCKET_IFNAME too.
    - A rank told the others to call it at an address that only its own node can reach. Set GLOO_SOCKET_IFNAME too.

- id: gloo-peer-left
  literals: ["] Connection closed by peer", "] Read error [", "] Socket closed", "] Socket unexpectedly closed"]
  pattern: 'gloo/transport/'
  example: "RuntimeError: [gloo/transport/tcp/pair.cc:553] Connection closed by peer [192.0.2.2]:43210"
  symptom: run-hang
  suspects: [job.rank-crashed]
  effect: true
  summaries: ["A peer closed its Gloo connection. This is an effect, so read that peer's log."]

- id: gloo-timeout
  literals: [ms for recv operation to complete, ms for send operation to complete]
  example: "RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 15000ms for recv operation to complete"
  symptom: run-hang
  effect: true
  summaries: [A Gloo collective timed out. The rank that says so was waiting for another.]

- id: met-gloo
  literals: [". Expected number of connected peer"]
  example: "[Gloo] Rank 0 is connected to 1 peer ranks. Expected number of connected peer ranks is : 1"
  summaries: [Gloo has connected its ranks.]
