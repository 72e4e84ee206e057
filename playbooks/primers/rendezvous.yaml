- cause: rendezvous.unreachable
  means: >-
    Before NCCL starts, every node calls one address, the master, to learn about the others. This node cannot get
    through, and its client retries in silence until it times out.
  signs: >-
    A torchrun agent is neither connected nor calling, or the master has no listener or listens only on loopback. In a
    log, a client times out while it connects.
  looks_like: >-
    A retry that later worked is harmless, and so are IPv6 warnings with errno 22, 97 or 99. A call that the network
    drops has its own cause, such as net.firewall.
  limits: >-
    A live job gets 20 s to meet. A client's log cannot tell an absent master from a filtered one.

- cause: rendezvous.port-in-use
  means: >-
    The master must listen on one agreed port, and another process has it. That is often an earlier job that never
    ended, which the other nodes then call by mistake.
  signs: >-
    The store fails to listen, with "address already in use". On a live node, another program holds the port of an
    agent's master.
  looks_like: >-
    A second agent of the same job may find the port taken and carry on. docker-proxy holds the port on the job's
    behalf.
  limits: >-
    A holder that is a launcher 10 minutes older than the job makes it only possible.

- cause: rendezvous.name-resolution
  means: >-
    The master's name, or a node's own, gives no address or the wrong one. It is often loopback, from /etc/hosts, so
    each node calls itself.
  signs: >-
    No source knows the master's name, or it gives loopback on a node that is not the master. Or Gloo waits or calls on
    loopback in a job that spans nodes.
  looks_like: >-
    Loopback is right on the master itself, and in a job on one node. A look-up that later worked, or one for a
    download, does not count.
  limits: >-
    Only the hosts file and DNS can be asked. With another source, such as sss or myhostname, a name that is not found
    is only possible.
