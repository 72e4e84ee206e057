- cause: net.no-interface
  means: >-
    NCCL or Gloo was told to use a network interface that this node does not have. There is no fallback, so start-up
    fails.
  signs: >-
    NCCL warns "no socket interface found", or Gloo finds no address for the name. On a live job that stands still, the
    setting matches no interface that has an address.
  looks_like: >-
    The host may have the interface while the job's container does not. A job on one GPU is not blamed for it.
  limits: >-
    A wrong GLOO_SOCKET_IFNAME counts on a live job only while it has not reached NCCL.

- cause: net.wrong-interface
  means: >-
    NCCL takes the first interface that its settings allow, and tells the other ranks to call it there. It took one that
    other nodes cannot reach, such as docker0.
  signs: >-
    A job that spans nodes listens on loopback, a bridge without an uplink or a management controller's link. Or a
    peer's address lies behind another interface, a second data interface leads nowhere, or a call to a bridge's or a
    link-local address fails.
  looks_like: >-
    A bridge that merely exists is harmless, and a job on one node works on any interface. A refusal inside one
    container is not this either.
  limits: >-
    A choice that is worked out from settings, and not logged or seen in a listener, is never confirmed.

- cause: net.slow-interface
  means: >-
    The job's data goes over TCP on a slow port, often the management one, while a faster port is there. It works, and
    every collective crawls.
  signs: >-
    The interface that carries the data has at most a quarter of another's speed. NCCL names it in its NET/Socket line.
  looks_like: >-
    Bootstrap alone on a slow port costs nothing, since it sends very little. That is usual when the data goes over
    RDMA.
  limits: >-
    At start-up it is a note, and only for a port of 2.5 Gb/s or less.

- cause: net.interface-down
  means: >-
    The link under the job's sockets is down. The interface keeps its address, so the sockets stay open and wait.
  signs: >-
    An interface that NCCL uses has no carrier, or has been switched off. ip link shows NO-CARRIER or DOWN.
  looks_like: >-
    Most nodes have spare ports that are down. A link that carries only other traffic does not stop the job.

- cause: net.firewall
  means: >-
    A packet filter stops the connections between ranks. NCCL listens on random ports and every rank calls others, so an
    open master port is not enough.
  signs: >-
    A rule blocks the job's packets on every path through the chains, or a neighbour answers ARP and leaves calls in
    SYN-SENT. On the master, a rule that covers its port has dropped packets while no other node is connected.
  looks_like: >-
    A missing rank writes the same log, but leaves no call unanswered. Rules for forwarding and NAT, a ban on a
    stranger, and calls to other services do not count.
  limits: >-
    A silent call counts after two resent SYNs. The rules of nftables, firewalld and iptables are read. A match that is
    not modelled, such as a mark or a rate limit, never makes a rule certain. Security groups and network policies
    cannot be seen.

- cause: net.no-route
  means: >-
    Packets for a peer have nowhere to go, or its replies are thrown away. The nodes are on networks that are not
    joined, or the peer is down.
  signs: >-
    There is no route to the peer, or the next hop does not answer ARP. Or NCCL uses the second of two interfaces in one
    subnet, under strict rp_filter with arp_ignore or rising drops.
  looks_like: >-
    A peer that answers ARP but not TCP is filtered: see net.firewall. Two interfaces in one subnet work under the
    kernel's defaults, or with a source rule.

- cause: net.mtu-mismatch
  means: >-
    Something on the path takes smaller packets than this node sends, and drops the large ones in silence. Ping, ssh and
    bootstrap work, and the first large transfer hangs.
  signs: >-
    A full-size segment is resent again and again, while small ones to the same peer pass. In a slow job, one port has a
    smaller MTU than its siblings.
  looks_like: >-
    A peer that has gone, or does not read, stalls packets of every size. MTUs of 4200 and 9000 are as good as each
    other for RoCE, and IPoIB's MTU is not RDMA's.
  limits: >-
    The segment must be over 1,280 bytes, and resent four times. A smaller MTU counts when it leaves 1.5% less of the
    line for data.

- cause: net.address-family
  means: >-
    One rank offers an IPv6 address, and another has only IPv4, or the other way round. The call between them cannot be
    made.
  signs: >-
    A call to a peer of the other family fails or goes unanswered. The ranks' Bootstrap lines show both kinds of
    address.
  looks_like: >-
    Nodes that have both families, and connect, are fine. PyTorch's warnings with errno 97 only say that it tried IPv6
    first.

- cause: net.plugin
  means: >-
    Some networks, such as AWS's EFA, need a plugin between NCCL and the adapter. It is missing or failed to start, so
    NCCL stops or falls back to TCP.
  signs: >-
    NCCL_NET names a plugin and there is none, or an EFA node lacks aws-ofi-nccl. Or a plugin logs a failure, and ranks
    end up on TCP or on different networks.
  looks_like: >-
    NCCL says that it found no plugin on nearly every healthy cluster, since InfiniBand and RoCE need none. A plugin
    that fails while NCCL's own RDMA works is harmless.

- cause: net.socket-fallback
  means: >-
    The data between nodes goes over TCP and not RDMA. NCCL falls back to it without a warning, and the job runs, often
    many times more slowly.
  signs: >-
    Channels are logged "via NET/Socket", or libfabric uses its TCP provider. Without a log, the job's sockets move much
    data while it has no adapter open.
  looks_like: >-
    Every job uses TCP for bootstrap, and Gloo may use it beside RDMA. A job within one node or NVLink rack, a plugin
    with its own network, and adapters that never had a link do not count.
  limits: >-
    The sockets must move 100 MB/s, and on a node without RDMA the link must be 80% full. A log shows neither adapters
    nor speeds, so alone it makes this at best likely, with no price.

- cause: net.link-errors
  means: >-
    A link damages or loses packets, often through a bad cable or dirty optics. Each one is sent again, and every rank
    waits for it.
  signs: >-
    Error or retransmit counters rise between two samples while the job runs. One port usually stands out from its
    siblings.
  looks_like: >-
    A large count that does not move is history. Corrected bits, reordering and a counter's reset are not losses.

- cause: net.shared-link
  means: >-
    Data sets or checkpoints travel on the link that the collectives use. Steps slow down whenever files move.
  signs: >-
    An NFS or Lustre mount moves much data over the job's TCP link, or over the interface of one of its RDMA ports. The
    slow steps come at the same times.
  looks_like: >-
    Storage on a network of its own takes nothing from the collectives. Nor does any file traffic in a job on one node.
  limits: >-
    It counts from a fifth of the line rate. A mount's bytes include every job on the node. GPFS, Weka and Ceph show
    none, and newer Lustre clients show them only to root. The link to a server behind a router is a guess, unless the
    mount names its client address.
