- id: net.mtu-mismatch
  title: Packet sizes (MTU) do not match
  owner: network
  explains: [net.no-route, net.firewall]
  advice:
    - kind: fix
      text: Between jobs, give {rail_interface} the MTU of its siblings. Its switch port must take that size first, so send the request.
      command: sudo ip link set {rail_interface} mtu {sibling_mtu}
    - kind: fix
      text: Have the network team set MTU {mtu} on every port between the nodes. This ping fails until they have.
      command: ping -c3 -W1 -M do -s {ping_size} {peer}
    - kind: workaround
      where: stated
      text: Until then, lower the MTU on every node, and restart the job. The link may drop for a moment, for other jobs too.
      command: sudo ip link set {interface} mtu {safe_mtu}
    - kind: test
      unless: peer
      text: Find the largest packet that reaches another node of the job.
      command: tracepath -n PEER

- id: rdma.link-degraded
  title: A link runs below its siblings' rate
  owner: network
  role: costs-speed
  advice:
    - kind: fix
      unless: unproven
      text: Send the request to the network team. Drain {this_node} before they reseat or replace the cable.
    - kind: test
      text: See the rate and width that {device} agreed with its switch.
      command: ibstatus {device}
    - kind: test
      text: See which speeds {interface} and its switch offer each other.
      command: ethtool {interface}
    - kind: workaround
      when: slurm_job
      where: anywhere
      text: Until then, keep jobs off {this_node}.
      command: sbatch --exclude={fabric_host} ...

- id: rdma.link-flap
  title: A link goes down and comes back
  owner: network
  explains: [rdma.retry-exceeded]
  advice:
    - kind: fix
      unless: unproven
      text: Send the request to the network team, and drain the node. The next flap may outlast the retries and end the job.
    - kind: test
      where: stated
      text: On {that_node}, see whether {device} still flaps. This count stops at 255.
      command: grep . /sys/class/infiniband/{device}/ports/*/*counters/link_downed
    - kind: test
      where: stated
      text: On {that_node}, see whether {interface} still flaps.
      command: ip -s -s link show {interface}
    - kind: test
      when: unnamed
      where: stated
      text: The log does not name the port. On {that_node}, see which one has gone down most.
      command: grep . /sys/class/infiniband/*/ports/*/counters/link_downed
    - kind: workaround
      when: rdma
      text: Let RDMA wait about two minutes for a link, on every node and from the next start.
      set: [NCCL_IB_TIMEOUT=22]

- id: net.link-errors
  title: A link damages or loses packets
  owner: network
  role: costs-speed
  advice:
    - kind: fix
      when: cable
      unless: unproven
      text: Send the request to the network team. Drain {this_node} before they clean or replace the cable and optics.
    - kind: test
      when: request
      unless: cable
      text: Send the request to the network team. Only the switches show where on the path the packets go.
    - kind: test
      unless: request
      where: job-nodes
      text: Run unstick on the job's nodes while it runs, to see which counters rise.
      command: unstick check --symptom slow
    - kind: test
      when: dictated
      text: Read the ports' errors twice, a minute apart. Only a rise counts.
      command: grep -s . /sys/class/infiniband/*/ports/*/counters/*err*
    - kind: test
      text: Watch the errors of {device}. Only a rise counts.
      command: watch -d grep -s . /sys/class/infiniband/{device}/ports/*/*counters/*err*
    - kind: test
      text: Read the errors of {interface} twice. Only a rise counts.
      command: ip -s -s link show {interface}
    - kind: test
      when: lossy
      where: other-nodes
      text: Run unstick on the job's other nodes. A packet that is damaged on the way is counted where it arrives.
      command: unstick check --symptom slow

- id: rdma.congestion
  title: Congestion holds a link back
  owner: network
  role: costs-speed
  advice:
    - kind: test
      when: receiver
      where: stated
      text: Data comes in on {port_name} faster than {this_node} takes it. Check that adapter's PCIe path before the switch.
      command: unstick topology
    - kind: fix
      when: allowance
      text: The cloud limits this instance's traffic. Use EFA, or a type with more network bandwidth.
    - kind: test
      when: request
      unless: allowance
      text: Send the request to the network team. Only the switches show which link is full, and who fills it.
    - kind: test
      unless: request
      where: job-nodes
      text: Run unstick on the job's nodes while it runs, to see which ports wait to send.
      command: unstick check --symptom slow
    - kind: test
      when: dictated
      text: Read twice, a minute apart, how long each port has waited to send. One that rises far faster than the others is held back.
      command: grep -s . /sys/class/infiniband/*/ports/*/counters/port_xmit_wait
    - kind: test
      when: roce
      text: Check that the job's traffic class, NCCL_IB_TC, maps to a priority with PFC and ECN.
      command: mlnx_qos -i {roce}
    - kind: workaround
      when: rdma
      unless: receiver
      text: Spread each connection over more paths, on every node and from the next start.
      set: [NCCL_IB_QPS_PER_CONNECTION=4]
