- id: rendezvous.unreachable
  title: The master cannot be reached
  owner: user
  explains: [launch.missing-ranks]
  advice:
    - kind: fix
      when: loopback
      where: anywhere
      text: Give every node the address of the first node as the master's, in place of {master}, and restart the job.
      command: torchrun --master-addr FIRST_NODE ...
    - kind: fix
      when: not_the_host
      text: Give every node an address of this one in place of {master}, or start node rank 0 on {master} instead.
      command: ip -br addr
    - kind: fix
      when: nobody_hosts
      text: "{master} is {this_node}, so it must host the rendezvous. Start it as node rank 0, or with --rdzv-conf is_host=1."
    - kind: test
      where: stated
      text: On {master}, see whether the job listens on port {master_port}. If not, read the log there, and check that it is node rank 0. If so, a firewall is in the way.
      command: ss -ltnp sport = {master_port}
    - kind: test
      where: stated
      text: On the master's node, see whether the job listens. If not, read the log there, and check that every node has the same address and port for it. If so, a firewall is in the way.
      unless: master_port
      command: ss -ltnp

- id: rendezvous.port-in-use
  title: The rendezvous port is taken
  owner: user
  explains: [rendezvous.unreachable, launch.missing-ranks, job.rank-crashed]
  advice:
    - kind: test
      text: See what process {holder_pid} is. If it is left from an earlier job, end it, then restart this one.
      command: ps -o pid,user,lstart,args -p {holder_pid}
    - kind: test
      unless: holder_pid
      where: stated
      text: On the master's node, see what holds port {master_port}. If it is left from an earlier job, end it. If nothing does, the job was started twice there.
      command: sudo ss -tanp sport = {master_port}
    - kind: workaround
      where: anywhere
      text: Give every node the same free port, below 32768 so that no outgoing connection takes it. With --rdzv-endpoint, change it there. Under srun, start torchrun once a node.
      command: torchrun --master-port 29517 ...

- id: rendezvous.name-resolution
  title: A host name resolves wrongly
  owner: admin
  explains: [rendezvous.unreachable, launch.missing-ranks, net.firewall, job.rank-crashed]
  advice:
    - kind: workaround
      when: own_name
      text: Tell Gloo to listen on {candidate}, or on each node's interface to the shared network, and restart the job.
      set: ["GLOO_SOCKET_IFNAME={candidate}"]
    - kind: fix
      when: own_name
      where: stated
      text: On each node, make its own name resolve to its address on the shared network, in /etc/hosts or DNS. Or else set GLOO_SOCKET_IFNAME.
      command: getent ahosts "$(hostname)"
    - kind: fix
      unless: own_name
      where: stated
      text: Check the spelling of "{master}". Make it resolve to the same address on every node, in /etc/hosts or DNS, or give the job that address instead.
      command: getent ahosts {master}
    - kind: test
      where: stated
      text: On every node, and inside the job's container, check that the master's name and the node's own give addresses on the shared network.
      command: getent ahosts "$MASTER_ADDR" "$(hostname)"
