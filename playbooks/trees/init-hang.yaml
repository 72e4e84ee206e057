- symptom: init-hang
  title: NCCL init hang
  signs: The job starts, then waits or fails before its first step.
  steps:
    - id: "1.1"
      title: Which job is it?
      checks: The job's ranks, launcher, NCCL version and logs, from /proc.
      why: Every later step takes the job's view, with its variables and namespaces, and not this shell's.
      rule: job
      facts: [jobs]
      commands:
        - ps -o pid,user,stat,etime,args -p {pids}
        - fuser -v /dev/nvidia[0-9]*
      next: "1.2"
      branches:
        nothing: {to: end, because: there is no job and no log to look at}

    - id: "1.2"
      title: Is it stuck at all?
      checks: Whether reads, writes, compilers or the log move between two samples.
      why: >-
        Loading, saving and compiling look like a hang from outside. CPU use proves nothing,
        because a rank that waits in NCCL spins.
      rule: activity
      facts: [jobs, logs]
      causes: [job.busy, collective.rank-absent, storage.hung]
      commands:
        - watch -d -n1 cat /proc/{pid}/io
        - ls -l --time-style=full-iso {log}
        - ls -l --time-style=full-iso LOG
      next: "2.1"
      branches:
        busy: {to: "5.1", because: the job is still working}

    - id: "2.1"
      title: Did every rank start?
      checks: The ranks that are there against the number that the launcher and NCCL expect.
      why: NCCL waits for every rank, for ever and without a word. One that never started hangs all the others.
      rule: ranks
      facts: [jobs, logs]
      causes: [launch.missing-ranks, job.rank-crashed]
      commands:
        - for p in $(pgrep -x {name}); do grep -zE '^(RANK|LOCAL_WORLD_SIZE)=' /proc/$p/environ | xargs -0; done
        - grep -ho 'rank [0-9]* nranks [0-9]*' {log} | sort -uV
        - grep -ho 'rank [0-9]* nranks [0-9]*' LOG | sort -uV
      next: "2.2"

    - id: "2.2"
      title: How far did each get?
      checks: Each rank's phase of start-up, from its log or, without one, from its sockets.
      why: >-
        Bootstrap needs every rank and TCP in both directions. Once it has passed, the trouble is in
        the data path. A rank without its RAS line has a ring neighbour that is absent or unreachable.
      rule: progress
      facts: [jobs, logs, sockets]
      causes: [launch.missing-ranks, net.firewall, net.wrong-interface, net.mtu-mismatch, net.no-route]
      commands:
        - grep -E 'Using network|Init (START|COMPLETE)|RAS client|timings' {log}
        - grep -E 'Using network|Init (START|COMPLETE)|RAS client|timings' LOG
      next: "3.1"

    - id: "3.1"
      title: Did NCCL find an interface?
      checks: NCCL's choice of interface, as logged, as seen in its listeners, or worked out for its version and settings.
      why: NCCL_SOCKET_IFNAME has no fallback. It takes prefixes, not globs, and a quote or a space is part of the name.
      rule: interface-found
      facts: [logs, links, settings, sockets]
      causes: [net.no-interface]
      commands:
        - grep -z ^NCCL_SOCKET /proc/{pid}/environ; ip -br addr
        - grep -E 'SOCKET_IFNAME|Bootstrap ?:' {log}
        - ip -br addr
      next: "3.2"
      branches:
        none: {to: "5.1", because: NCCL has no interface}
        one-node: {to: "5.1", because: the job runs on one node}

    - id: "3.2"
      title: Can others reach that one?
      checks: Whether the interface is loopback, a container bridge, a management link, or on another network than the peers'.
      why: >-
        NCCL takes the first interface by index and tells the other ranks to call it there.
        Routes and reachability play no part in its choice.
      rule: interface-reachable
      facts: [logs, links, sockets]
      causes: [net.wrong-interface]
      commands:
        - ss -ltnp | grep pid={pid},
        - grep -E 'Bootstrap ?:|NET/Socket' {log}
        - ip -br addr
      next: "3.3"
      branches:
        unreachable: {to: "5.1", because: no peer can reach the interface}

    - id: "3.3"
      title: Is it the fast one?
      checks: The speed of the interfaces that carry data over TCP, against the others on the node.
      why: A management port often comes first by index. It costs only speed, and none when data goes over RDMA.
      rule: interface-speed
      facts: [logs, links, sockets]
      causes: [net.slow-interface]
      commands:
        - grep . /sys/class/net/*/speed
      next: "4.1"

    - id: "4.1"
      title: Is its link up?
      checks: The state and carrier of each interface under the job's sockets.
      why: A link that is down keeps its address, so sockets stay open and wait. Before 2.28 NCCL even chooses such links.
      rule: link
      facts: [links, sockets]
      causes: [net.interface-down]
      commands:
        - ip -br link
      next: "4.2"
      branches:
        down: {to: "5.1", because: the link is down}

    - id: "4.2"
      title: Do connections get through?
      checks: Sockets that stay in SYN-SENT or resend the same data, and failed connects in the log.
      why: A dropped connection and a missing rank write the same log. Only the sockets tell them apart.
      rule: connections
      facts: [sockets, logs]
      causes: [net.firewall, net.no-route, net.wrong-interface, job.rank-crashed]
      commands:
        - ss -tnpi state syn-sent state established
      next: "4.3"
      branches:
        quiet: {to: "4.4", because: no call goes unanswered}
        offline: {to: "4.5", because: routes and firewall rules are not in a log}
        stalled: {to: "4.5", because: connections open and then stall}

    - id: "4.3"
      title: Is there a path to the peer?
      checks: The route to each silent peer, the interface that it leaves by, and whether the next hop answers ARP.
      why: >-
        A peer that answers ARP but not TCP is filtered. One that answers neither is not on this network.
        An address behind another interface means that the peer chose differently.
      rule: path
      facts: [links, sockets]
      causes: [net.no-route, net.wrong-interface, net.firewall]
      commands:
        - ip route get {peer}; ip neigh
        - ip route; ip neigh
      next: "4.4"
      branches:
        no-path: {to: "5.1", because: packets never reach the peer}

    - id: "4.4"
      title: Does a firewall block NCCL?
      checks: What this node's nftables and iptables rules do with a connection to or from the job's ports.
      why: NCCL listens on random ephemeral ports, and every rank calls others. An open MASTER_PORT is not enough.
      rule: firewall
      facts: [firewall, sockets, links]
      causes: [net.firewall]
      commands:
        - sudo nft list ruleset; sudo iptables-save -c
      next: "4.5"
      branches:
        blocked: {to: "5.1", because: the firewall explains it}

    - id: "4.5"
      title: Do large packets pass?
      checks: Whether full-size segments are resent for ever while small ones to the same peer pass.
      why: A switch with a smaller MTU drops large frames in silence. Ping, ssh and bootstrap all still work.
      rule: mtu
      facts: [sockets, links]
      causes: [net.mtu-mismatch, net.no-route, net.firewall]
      commands:
        - ss -tni dst {peer}
        - ss -tni state established
      next: "4.6"
      branches:
        settled: {to: "5.1", because: nobody waits in bootstrap}

    - id: "4.6"
      title: Do the other nodes run it?
      checks: Whether every rank is alive on the other nodes, which cannot be seen from here.
      why: If they all are, something between the nodes blocks bootstrap. If not, the network is innocent.
      question:
        text: On the job's other nodes, is every rank running?
        answers:
          - {id: all, label: "Yes, all are running", rules_out: [launch.missing-ranks]}
          - {id: some-missing, label: "No, some are missing", finds: launch.missing-ranks}
      causes: [launch.missing-ranks]
      commands:
        - srun --overlap --jobid {slurm_job} --ntasks-per-node 1 -l pgrep -c -x {name}
        - ssh NODE pgrep -a -x {name}
        - ssh NODE pgrep -a python
      next: "5.1"

    - id: "5.1"
      title: Any other error in the logs?
      checks: Errors that no other step explains, and NCCL warnings that unstick does not know.
      why: The loudest error is usually a victim's. It still shows that something is wrong.
      rule: log-errors
      facts: [logs]
      commands:
        - grep -n -m5 -A2 'NCCL WARN' {log}
        - grep -n -m5 -A2 'NCCL WARN' LOG
      next: end
