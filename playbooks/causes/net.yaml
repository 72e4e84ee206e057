- id: net.no-interface
  title: No interface matches NCCL's settings
  owner: user
  explains: [launch.missing-ranks]
  advice:
    - kind: fix
      when: gloo_ifname
      text: Give Gloo the exact name of an interface, such as {candidate}, and restart the job.
      set: ["GLOO_SOCKET_IFNAME={candidate}"]
    - kind: fix
      unless: candidate
      text: In GLOO_SOCKET_IFNAME, replace {gloo_ifname} with the exact name of the interface to the other nodes.
      command: ip -br addr
    - kind: fix
      text: Name {candidate}, which {this_node} has, and restart the job.
      set: ["NCCL_SOCKET_IFNAME=={candidate}"]
    - kind: fix
      when: NCCL_COMM_ID
      text: Give NCCL_COMM_ID an address in a subnet that every node has, or leave it unset.
    - kind: fix
      unless: candidate
      text: List the interfaces as the job sees them, and put the training network's in NCCL_SOCKET_IFNAME.
      command: ip -br addr
  signatures:
    - id: no-socket-interface
      literals: [no socket interface found, "NET/Socket : no interface found", No IP interface found]
      example: "bootstrap.cc:48 NCCL WARN Bootstrap : no socket interface found"
      confidence: confirmed
      summaries:
        - NCCL_SOCKET_IFNAME={NCCL_SOCKET_IFNAME} matches no interface that has an address.
        - NCCL found no interface with an address that its settings allow.
    - id: no-comm-id-interface
      literals: [No usable listening interface found, No interface found in the same subnet]
      example: "bootstrap.cc:38 NCCL WARN NET/Socket : No usable listening interface found"
      confidence: confirmed
      summaries:
        - No interface is in the subnet of NCCL_COMM_ID={NCCL_COMM_ID}.
        - No interface is in the subnet of NCCL_COMM_ID.

- id: net.wrong-interface
  title: NCCL chose the wrong interface
  owner: user
  explains: [net.no-route]
  advice:
    - kind: fix
      where: stated
      text: On {lacking}, bring up the interface that belongs in {network}, and restart the job.
      command: ip -br addr
    - kind: fix
      when: gloo_ifname
      text: Give Gloo the exact name of an interface, such as {candidate}, and restart the job.
      set: ["GLOO_SOCKET_IFNAME={candidate}"]
    - kind: fix
      unless: candidate
      text: In GLOO_SOCKET_IFNAME, replace {gloo_ifname} with the exact name of the interface to the other nodes.
      command: ip -br addr
    - kind: fix
      text: On every node, name the network that they share ({candidate} here), and restart the job.
      set: ["NCCL_SOCKET_IFNAME=={candidate}"]
    - kind: fix
      text: "{setting_file} also sets NCCL_SOCKET_IFNAME. Correct it there, for later jobs."
    - kind: test
      unless: candidate
      where: stated
      text: Find the interface whose network all nodes share, and name it in NCCL_SOCKET_IFNAME on each.
      command: ip -br addr

- id: net.slow-interface
  title: Data goes over a slow interface
  owner: user
  role: costs-speed
  advice:
    - kind: fix
      text: If the nodes reach each other over {candidate}, name it at the next start.
      set: ["NCCL_SOCKET_IFNAME=={candidate}"]
    - kind: test
      text: Compare the speeds of the interfaces.
      command: grep -s . /sys/class/net/*/speed

- id: net.interface-down
  title: The job's network link is down
  owner: network
  explains: [net.no-route, net.firewall, net.mtu-mismatch, net.wrong-interface]
  advice:
    - kind: fix
      when: disabled
      text: Find who took {interface} down, then bring it up. Connections that have not timed out will recover, once any routes through it are back.
      command: sudo ip link set {interface} up
    - kind: fix
      when: no_carrier
      text: Have the cable and the switch port of {interface} checked.
      command: sudo ethtool {interface}
    - kind: workaround
      text: Or restart the job on {candidate}, if the nodes share it.
      set: ["NCCL_SOCKET_IFNAME=={candidate}"]
    - kind: test
      text: See when the link changed.
      command: sudo dmesg -T | grep -i link | tail

- id: net.firewall
  title: A firewall blocks NCCL's connections
  owner: admin
  advice:
    - kind: fix
      where: anywhere
      text: Add a policy that allows all TCP between the job's pods, in and out. Policies add up, so {policy} can stay.
      command: kubectl describe networkpolicy -n {namespace} {policy}
    - kind: fix
      when: between
      text: Send the request to the network team, or to whoever keeps the security groups and network policies.
    - kind: test
      where: stated
      text: On {callee}, see whether there is a route back to the caller. If so, ask the network team what filters the path.
      command: ip route get {caller}
    - kind: test
      when: unproven
      where: anywhere
      text: See whether {subnet} is one of the job's nodes, before you change the rule.
      command: getent hosts {subnet}
    - kind: fix
      when: firewalld
      where: stated
      text: On every node, trust the job's subnet, since NCCL's ports are random. Repeat it with --permanent to make it last.
      command: sudo firewall-cmd --zone=trusted --add-source={subnet}
    - kind: fix
      where: stated
      text: On every node with this rule, allow TCP within the job's subnet, since NCCL's ports are random. A reload undoes it.
      command: sudo nft insert rule {family} {table} {chain} {ip} {address_side} {subnet} meta l4proto tcp accept
    - kind: fix
      where: stated
      text: On every node with this rule, allow TCP within the job's subnet, since NCCL's ports are random. A reload undoes it.
      command: sudo {iptables} -t {table} -I {chain} {address_flag} {subnet} -p tcp -j ACCEPT
    - kind: test
      unless: chain
      where: stated
      text: Run sudo unstick on {peer} to find the rule. If there is none, ask about security groups and network policies.
      command: sudo unstick check
    - kind: fix
      unless: chain
      text: Allow TCP between all the job's nodes, in both directions, on the whole range of ephemeral ports.
      command: sysctl net.ipv4.ip_local_port_range
      launchers:
        kubernetes: kubectl get networkpolicy -A

- id: net.no-route
  title: There is no path to a peer
  owner: network
  advice:
    - kind: fix
      when: between
      text: Send the request to the network team. Only the switches show where the packets end.
    - kind: fix
      text: Restart the job on {first_link}, by which replies leave, or give each interface its own subnet or source rule.
      set: ["NCCL_SOCKET_IFNAME=={first_link}"]
    - kind: workaround
      text: If replies can get back by another interface, loosen the filter on {filtered} until the next reboot. The larger of its own value and the one for all applies.
      command: sudo sysctl net/ipv4/conf/{filtered}/rp_filter=2
    - kind: test
      where: stated
      text: Check that the node with {peer} is up, and on a network that {this_node} is connected to.
      command: ip route get {peer}; ping -c3 {peer}
    - kind: fix
      unless: first_link
      text: Connect or route the two networks, or name one that all nodes share in NCCL_SOCKET_IFNAME.
      command: ip route; ip neigh

- id: net.address-family
  title: The ranks mix IPv4 and IPv6
  owner: user
  explains: [net.no-route, net.firewall, net.wrong-interface]
  advice:
    - kind: fix
      text: On every node, name an interface with an IPv4 address ({candidate} here), hold NCCL to IPv4, and restart the job.
      set: [NCCL_SOCKET_FAMILY=AF_INET, "NCCL_SOCKET_IFNAME=={candidate}", "GLOO_SOCKET_IFNAME={candidate}"]
    - kind: fix
      unless: candidate
      text: Hold NCCL to IPv4 on every node, and restart the job. For Gloo, name an interface with an IPv4 address in GLOO_SOCKET_IFNAME.
      set: [NCCL_SOCKET_FAMILY=AF_INET]
