# The errors of sockets. Those of files are with cuFile's, in diagnose/rules.

- name: EADDRINUSE
  codes: [98]
  printed: ["Address already in use"]
  means: Another process already listens on the port.
  role: cause
  because: An earlier job is the usual holder.
  causes: [rendezvous.port-in-use]

- name: ENETUNREACH
  codes: [101]
  printed: ["Network is unreachable"]
  means: This node has no route to the address.
  role: cause
  because: Either a route is missing, or the peer offered an address of the wrong interface.
  causes: [net.no-route, net.wrong-interface]

- name: ECONNABORTED
  codes: [103]
  printed: ["Software caused connection abort"]
  means: Older releases of NCCL say this for a connection that was refused.
  role: depends
  because: The peer has died, or its address also exists on this node, as a bridge's does.
  causes: [net.wrong-interface, job.rank-crashed]

- name: EPIPE
  codes: [32]
  printed: ["Broken pipe"]
  means: The other end had closed the connection.
  role: effect
  because: The peer has most often died, so read its log.
  causes: [job.rank-crashed]

- name: ECONNRESET
  codes: [104]
  printed: ["Connection reset by peer"]
  means: The other end closed the connection abruptly.
  role: effect
  because: The peer has most often died, so read its log.
  causes: [job.rank-crashed]

- name: ETIMEDOUT
  codes: [110]
  printed: ["Connection timed out"]
  means: Packets got no answer.
  role: depends
  because: On connecting, a firewall drops them or the address is wrong. On an open connection, the path is lost or large packets do not pass.
  causes: [net.firewall, net.wrong-interface, net.mtu-mismatch]

- name: ECONNREFUSED
  codes: [111]
  printed: ["Connection refused"]
  means: Nothing listens at that address and port.
  role: depends
  because: It is normal while the master starts. If it lasts, the peer has died or the address leads elsewhere.
  causes: [rendezvous.unreachable, net.wrong-interface, job.rank-crashed]

- name: EHOSTUNREACH
  codes: [113]
  printed: ["No route to host"]
  means: The peer did not answer ARP, or a firewall rejected the call.
  role: cause
  because: The path to that address does not work.
  causes: [net.firewall, net.wrong-interface, net.no-route]
