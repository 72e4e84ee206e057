# PyTorch's store and torchrun's rendezvous.
#
# Much of this is also printed by runs that then work, so the rendezvous rules judge it by what follows in the log.
# They go by the start of the id, here and in the files of the other frameworks:
#
#   lookup-      a name was not found             absent-   the master waited for others in vain
#   unreached-   a call to the master failed      met-      the ranks have met
#   taken-       a port was in use                aside-    noise that comes with retries
#   joining-     a rank sets out to meet the others
#
# One with a symptom ended the process. One without may have been retried with success.

- id: lookup-store
  literals: ["cannot be retrieved (gai error"]
  pattern: 'network addresses of \((?P<master>[^,]*), (?P<master_port>\d+)\) cannot be retrieved \(gai error: (?:-[2-5]|[78]|1100[14]) - (?P<reason>[^)]*[a-z])'
  example: "[c10d] The IPv6 network addresses of (node9, 29500) cannot be retrieved (gai error: -2 - Name or service not known)."
  suspects: [rendezvous.name-resolution]
  summaries:
    - 'The master''s name "{master}" does not resolve: {reason}.'
    - The master's name is empty, or does not resolve.

- id: store-name-unknown
  cause: rendezvous.name-resolution
  literals: ["host not found: "]
  pattern: 'Error: host not found: (?P<reason>[A-Za-z ]*[a-z])'
  example: "ValueError: host not found: Name or service not known"
  confidence: confirmed
  summaries: [The master's name does not resolve.]

- id: lookup-python
  literals: [socket.gaierror, socket.herror]
  pattern: 'socket\.(?:gai|h)error: \[Errno -?\d+\] (?P<reason>[A-Za-z ]*[a-z])'
  example: "socket.gaierror: [Errno -2] Name or service not known"
  suspects: [rendezvous.name-resolution]
  summaries: ["A host name does not resolve. Launchers look up both the master's name and the node's own."]

- id: web-request-failed
  literals: [urllib3.exceptions., urllib.error.URLError, requests.exceptions., httpcore.Connect, httpx.Connect, aiohttp.client_exceptions]
  example: "urllib3.exceptions.NameResolutionError: Failed to resolve 'models.example'"
  summaries: ["A download failed, which says nothing about the job's own nodes."]

- id: unreached-attempt
  literals: [client socket has failed to connect to]
  pattern: 'failed to connect to \[?(?:::ffff:)?(?P<master>[^\]\s]+)\]?:(?P<master_port>\d+) \((?:errno: (?:101|11[0-3]|13|6[015])|system error: 100(?:51|6[015])) - (?P<reason>[^).]*)'
  example: "[c10d] The client socket has failed to connect to [::ffff:192.0.2.1]:29500 (errno: 110 - Connection timed out)."
  suspects: [rendezvous.unreachable, net.firewall, net.no-route]
  summaries:
    - "Connecting to the master, {master}:{master_port}, fails: {reason}."
    - Connecting to the master fails.

- id: unreached-not-listening
  literals: [is not yet listening]
  pattern: 'server socket on \[?(?:::ffff:)?(?P<master>[^\]\s]+)\]?:(?P<master_port>\d+) is not yet listening'
  example: "[c10d - trace] The server socket on [node1]:29500 is not yet listening (errno: 111 - Connection refused), will retry."
  suspects: [rendezvous.unreachable]
  summaries:
    - Nothing listens at the master's address, {master}:{master_port}.
    - Nothing listens at the master's address.

- id: unreached-timeout
  literals: [client socket has timed out after, failed to connect to any network address]
  pattern: '(?:trying to connect to|any network address of) \((?P<master>[^,]*), (?P<master_port>\d+)\)|timed out after \w*\s*\w*$'
  example: "[c10d] The client socket has timed out after 25000ms while trying to connect to (node1, 29500)."
  suspects: [rendezvous.unreachable, net.firewall]
  summaries:
    - The master, {master}:{master_port}, never took the connection. It is not running there, or is filtered.
    - The master never took the connection. It is not running at that address, or is filtered.

- id: unreached-store
  literals: ["Error: The client socket has ", "Error: connect() timed out", "Error: Connection timed out", "Error: No route to host", "Error: Connection refused", "Error: Network is unreachable"]
  pattern: '(?:Runtime|Timeout|DistNetwork|DistStore)Error: (?:The client socket has (?:timed out|failed to connect)(?:.*?(?:trying to connect to|any network address of) \((?P<master>[^,]*), (?P<master_port>\d+)\))?|connect\(\) timed out|Connection timed out\s*$|Connection refused|No route to host|Network is unreachable)'
  example: "torch.distributed.DistNetworkError: The client socket has timed out after 25000ms while trying to connect to (node1, 29500)."
  symptom: init-hang
  suspects: [rendezvous.unreachable, net.firewall]
  summaries:
    - The master, {master}:{master_port}, never took the connection. It is not running there, or is filtered.
    - The master never took the connection. It is not running at that address, or is filtered.

# The first report of a timeout. The client repeats its words in the lines that follow.
- id: aside-gave-up
  literals: ["[c10d] The client socket has timed out"]
  pattern: 'trying to connect to \((?P<master>[^,]*), '
  example: "[c10d] The client socket has timed out after 25000ms while trying to connect to (node1, 29500)."
  summaries: [The store's client has used up its time.]

- id: aside-store-retry
  literals: [TCP client failed to connect/validate]
  example: "[c10d] TCP client failed to connect/validate to host node1:29500 - retrying (try=0, timeout=25000ms, delay=9ms)"
  summaries: [The store's client tries again.]

- id: aside-other-family
  literals: [client socket has failed to connect to, socket cannot be initialized, client socket cannot be retrieved, "(gai error: -9 "]
  pattern: 'errno: (?:22|97|99) |system error: 10049|err=-?\d|gai error: -9 '
  example: "[c10d] The server socket cannot be initialized on [::]:29500 (errno: 97 - Address family not supported by protocol)."
  summaries: ["The store tries IPv6 and reverse look-ups first, and works without them."]

- id: aside-stack-frame
  literals: [/libc.so.6), /libc10.so), libtorch_cpu.so), libtorch_python.so), omitting python frames]
  example: "frame #1: c10d::TCPStore::TCPStore() + 0x1a (0x7f00 in /lib/libtorch_cpu.so)"
  summaries: [A frame of a C++ stack.]

- id: store-port-taken
  cause: rendezvous.port-in-use
  literals: ["Error: The server socket has failed to "]
  pattern: 'Error: The server socket has failed to (?:.*?(?:\]:|\d:|port: )(?P<master_port>\d+))?.*(?:EADDRINUSE|ddress already in use|(?:errno: |code: -)[49]8|error: 10048)'
  example: "DistNetworkError: The server socket has failed to listen on any local network address. port: 29500, useIpv6: false, code: -98, name: EADDRINUSE"
  confidence: confirmed
  summaries:
    - The master cannot listen on port {master_port}, because another process already does.
    - The master cannot listen on its port, because another process already does.

- id: store-port-taken-old
  cause: rendezvous.port-in-use
  literals: ["RuntimeError: Address already in use"]
  example: "RuntimeError: Address already in use"
  confidence: confirmed
  summaries: ["The master cannot listen on its port, because another process already does."]

- id: taken-store-attempt
  literals: [server socket has failed to bind to, server socket has failed to listen on, "name: EADDRINUSE"]
  pattern: ':(?P<master_port>\d+) \((?:errno: ?(?:[49]8|$)|system error: 10048)|port: (?P<master_port>\d+).*EADDRINUSE|name: EADDRINUSE'
  example: "[c10d] The server socket has failed to bind to [::]:29500 (errno: 98 - Address already in use)."
  suspects: [rendezvous.port-in-use]
  summaries:
    - The master cannot listen on port {master_port}, because another process already does.
    - The master cannot listen on its port, because another process already does.

- id: taken-store-cut
  literals: ["Error: The server socket has failed to listen"]
  pattern: 'Error: The server socket has failed to listen[a-z .]*(?:The server[a-z ]*(?:\S+:\d+(?: \(errno:)?)?|port:(?: \d+,)?(?: useIpv6:(?: \w+,)?)?(?: code:)?)?\s*$'
  example: "RuntimeError: The server socket has failed to listen on any local network"
  symptom: init-hang
  suspects: [rendezvous.port-in-use]
  summaries: ["The master cannot listen on its port. Most often another process already does."]

- id: taken-python
  literals: ["[Errno 98] ", "ZMQError: Address already in use"]
  pattern: '(?:\[Errno 98\]|ZMQError:) (?:.*, (?P<master_port>\d+)\): )?(?:\[errno 98\] )?[Aa]ddress already in use(?: \(addr=.tcp://[^ ]*:(?P<master_port>\d+))?'
  example: "zmq.error.ZMQError: Address already in use (addr='tcp://192.0.2.1:5570')"
  suspects: [rendezvous.port-in-use]
  summaries:
    - The job cannot listen on port {master_port}, because another process already does.
    - The job cannot listen on one of its ports, because another process already does.

- id: launcher-port-taken
  cause: rendezvous.port-in-use
  literals: [but another process is utilizing it]
  pattern: 'Error: .*?on port .(?P<master_port>\d+)'
  example: "ConnectionError: Tried to launch distributed communication on port `29500`, but another process is utilizing it."
  confidence: confirmed
  summaries: ["The job needs port {master_port}, and another process has it.", Another process has the job's port.]

- id: sglang-port-taken
  cause: rendezvous.port-in-use
  literals: [is used by a process already]
  pattern: 'Error: .*?port at (?P<master_port>\d+)'
  example: "ValueError: rpc_port at 30237 is not available in 30 seconds. rpc_port is used by a process already."
  confidence: likely
  summaries: ["The job needs port {master_port}, and another process has it.", Another process has the job's port.]

- id: taken-by-a-stranger
  literals: ["Ping failed, invalid value"]
  example: "DistNetworkError: Ping failed, invalid value returned from server. Expected: 4021, Got: 1347703880"
  symptom: init-hang
  suspects: [rendezvous.port-in-use]
  summaries: [Something answers on the master's port that is not PyTorch's store.]

- id: store-port-forbidden
  cause: launch.invalid-setting
  literals: ["Error: The server socket has failed to ", port must have value from, The port number of the rendezvous endpoint]
  pattern: 'Error: (?:The server socket.*(?:EACCES|errno: 13 )|port must have|The port number)'
  example: "ValueError: port must have value from 0 to 65535 but was 70000."
  confidence: confirmed
  summaries: [The master's port must be a number from 1024 to 65535.]

- id: store-endpoint-malformed
  cause: launch.invalid-setting
  literals: [The hostname of the rendezvous endpoint]
  pattern: "Error: The hostname of the rendezvous endpoint '(?P<value>[^']*)'"
  example: "ValueError: The hostname of the rendezvous endpoint ':29500' must be a dot-separated list of labels"
  confidence: confirmed
  summaries:
    - The master's address must be HOST:PORT, and "{value}" does not fit.
    - The master's address must be HOST:PORT.

# Python says this of any URL.
- id: url-port-malformed
  cause: launch.invalid-setting
  literals: [Port could not be cast to integer]
  pattern: "Error: Port could not be cast to integer value as '(?P<value>[^']*)'"
  example: "ValueError: Port could not be cast to integer value as '$PORT'"
  confidence: likely
  summaries:
    - An address, most often the master's, has "{value}" for its port.
    - An address, most often the master's, has no number for its port.

- id: torchrun-flag-malformed
  cause: launch.invalid-setting
  literals: ["torchrun: error: ", Unsupported nproc_per_node value, port is missing in endpoint, Port is absent in endpoint, Endpoint is missing in endpoint,
    "RuntimeError: nnodes="]
  pattern: 'torchrun: error: (?:argument (?P<refused_flag>--[\w-]+)?|unrec|the following)|(?:Value|Runtime)Error: '
  example: "torchrun: error: argument --node-rank/--node_rank: invalid int value: ''"
  confidence: confirmed
  summaries: ["torchrun refuses its command line, as when a variable in it is empty on this node."]

- id: local-rank-flag-refused
  cause: launch.invalid-setting
  literals: ["unrecognized arguments: --local"]
  pattern: 'error: unrecognized arguments: (?P<refused_flag>--local[-_]rank)=\d'
  example: "train.py: error: unrecognized arguments: --local-rank=1"
  confidence: confirmed
  summaries: ["The launcher passes --local-rank or --local_rank, and the program does not take it. Use torchrun and read LOCAL_RANK."]

- id: launcher-variable-unset
  cause: launch.invalid-setting
  literals: ["KeyError: 'LOCAL_", "KeyError: 'RANK'", "KeyError: 'WORLD_SIZE'", "KeyError: 'MASTER_"]
  pattern: "KeyError: '(?P<launcher_variable>LOCAL_RANK|LOCAL_WORLD_SIZE|RANK|WORLD_SIZE|MASTER_ADDR|MASTER_PORT)'"
  example: "KeyError: 'LOCAL_RANK'"
  confidence: likely
  summaries:
    - The program needs {launcher_variable}, which is not set. A launcher such as torchrun sets it.
    - The program needs a variable that a launcher such as torchrun sets.

- id: store-url-malformed
  cause: launch.invalid-setting
  literals: ["rendezvous: port number missing", "rendezvous: rank parameter missing", "rendezvous: world size parameter missing", No rendezvous handler for]
  pattern: 'Error: '
  example: "ValueError: Error initializing torch.distributed using tcp:// rendezvous: port number missing"
  confidence: confirmed
  summaries: ["init_method must be env://, or tcp://HOST:PORT with a rank and a world size."]

- id: store-variable-unset
  cause: launch.invalid-setting
  literals: [" expected, but not set"]
  pattern: 'environment variable (?P<launcher_variable>\w+) expected, but not set'
  example: "ValueError: Error initializing torch.distributed using env:// rendezvous: environment variable RANK expected, but not set"
  confidence: confirmed
  summaries:
    - PyTorch needs {launcher_variable}, which is not set. A launcher such as torchrun sets it.
    - PyTorch needs a variable that a launcher such as torchrun sets.

- id: absent-clients
  literals: [seconds waiting for clients]
  pattern: 'waiting for clients\.(?: (?P<value>\d+)/(?P<size>\d+) clients)?'
  example: "DistStoreError: Timed out after 601 seconds waiting for clients. 2/3 clients joined."
  symptom: init-hang
  suspects: [launch.missing-ranks, rendezvous.unreachable, net.firewall]
  summaries:
    - Only {value} of {size} joined the master. The others never started, or cannot reach it.
    - Not all ranks joined the master. The others never started, or cannot reach it.

- id: absent-at-barrier
  literals: [Timed out initializing process group in store based barrier, "Timed out waiting on barrier on "]
  example: "RuntimeError: Timed out initializing process group in store based barrier on rank: 0, for key: k (world_size=4, worker_count=2, timeout=0:30:00)"
  symptom: init-hang
  suspects: [launch.missing-ranks, rendezvous.unreachable]
  summaries: [Not all ranks came to set up the process group.]

- id: absent-so-far
  literals: [Waiting in store based barrier to initialize]
  example: "Waiting in store based barrier to initialize process group for rank: 0, key: k (world_size=4, worker_count=2, timeout=0:30:00)"
  suspects: [launch.missing-ranks, rendezvous.unreachable]
  summaries: [Not all ranks have come to set up the process group.]

- id: absent-nodes
  literals: [RendezvousTimeoutError, "/torchelastic/"]
  pattern: 'api\.RendezvousTimeoutError|wait timeout after \d+ms, keys: \S*/torchelastic/(?:assigned_ranks|role_info)'
  example: "torch.distributed.elastic.rendezvous.api.RendezvousTimeoutError"
  symptom: init-hang
  suspects: [launch.missing-ranks, rendezvous.unreachable]
  summaries: ["torchrun reached the master, but fewer nodes joined than --nnodes asks for."]

# Each of Lightning's ranks says this as it sets out to meet the others.
- id: joining-lightning
  literals: ["Initializing distributed: GLOBAL_RANK"]
  pattern: 'MEMBER: \d+/(?P<size>[2-9]|\d\d+)\b'
  example: "Initializing distributed: GLOBAL_RANK: 1, MEMBER: 2/4"
  suspects: [launch.missing-ranks, rendezvous.unreachable, net.firewall]
  summaries:
    - Lightning waits for all {size} ranks to meet. Each must be started, and must reach the master.
    - Lightning waits for all ranks to meet. Each must be started, and must reach the master.

- id: met-store
  literals: [Completed store-based barrier, Rendezvous complete for workers, All distributed processes registered]
  example: "Rank 0: Completed store-based barrier for key:store_based_barrier_key:1 with 4 nodes."
  summaries: [The ranks have met.]

- id: store-no-id
  literals: [retrieving ncclUniqueId from]
  pattern: 'via c10d key-value store'
  example: "[1] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: Socket Timeout"
  symptom: init-hang
  suspects: [job.rank-crashed, collective.rank-absent, launch.missing-ranks]
  effect: true
  summaries: ["The group's rank 0 never gave NCCL's id: it died, or was busy elsewhere. Read its log."]

- id: store-wait-timeout
  literals: ["Error: Socket Timeout", "Error: wait timeout after "]
  example: "DistStoreError: wait timeout after 600000ms, keys: /default_pg/0//cpu//0/1"
  symptom: init-hang
  suspects: [launch.missing-ranks, collective.rank-absent, job.rank-crashed]
  effect: true
  summaries: [A rank waited in the store for another that never came.]

- id: store-lost
  literals: [api.RendezvousConnectionError]
  example: "torch.distributed.elastic.rendezvous.api.RendezvousConnectionError: The connection to the C10d store has failed."
  symptom: init-hang
  suspects: [rendezvous.unreachable, job.rank-crashed]
  effect: true
  summaries: ["torchrun could not reach the master's store, or lost it. Read the log of the master's node."]

- id: store-closed
  literals: ["ailed to recv, got 0 bytes", "Error: Connection reset by peer", "Error: Broken pipe"]
  pattern: '(?:Runtime|DistNetwork|DistStore)Error: (?:[Ff]ailed to recv|Connection reset|Broken pipe)'
  example: "torch.distributed.DistNetworkError: Failed to recv, got 0 bytes. Connection was likely closed."
  symptom: run-hang
  suspects: [job.rank-crashed]
  effect: true
  summaries: ["The master left first. This is an effect, so read the log of its node."]

- id: store-run-closed
  literals: [api.RendezvousClosedError]
  example: "torch.distributed.elastic.rendezvous.api.RendezvousClosedError"
  symptom: init-hang
  suspects: [job.rank-crashed, rendezvous.port-in-use]
  effect: true
  summaries: ["The run with this --rdzv-id has already ended: another node failed, or an earlier job's store still answers."]
