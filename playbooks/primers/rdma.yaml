- cause: rdma.disabled
  means: >-
    A setting tells NCCL not to use the node's RDMA adapters. It is often left over from an old workaround. The job is
    slow on TCP, or fails if other nodes do use RDMA.
  signs: >-
    The job has NCCL_IB_DISABLE=1 or NCCL_NET=Socket, on a node with adapters. The setting may come from the image or
    from nccl.conf.
  looks_like: >-
    A job on one node needs no RDMA. NCCL_IB_DISABLE=true disables nothing, since NCCL reads it as 0.

- cause: rdma.no-device
  means: >-
    The job can open no RDMA adapter, usually because its container was not given /dev/infiniband. NCCL falls back to
    TCP, or stops if NCCL_NET forbids that.
  signs: >-
    The node has adapters, and the job can open none of their device files. In a log, NCCL finds no device for a network
    that was demanded.
  looks_like: >-
    "No device found" is normal on a cluster without RDMA. A pod may rightly get only some of the adapters.
  limits: >-
    Fewer EFA adapters than the instance takes is a note. A device cgroup that forbids opening an adapter cannot be
    seen.

- cause: rdma.no-library
  means: >-
    NCCL drives RDMA adapters through libibverbs and a driver library for each make. The job's image lacks one of them,
    so the adapters go unused.
  signs: >-
    NCCL logs that it failed to open libibverbs. On a live job, the library is neither loaded nor on the search path, or
    it has loaded no driver.
  looks_like: >-
    NCCL loads the library late, so a job that has only begun may not have it yet. What the host has installed says
    nothing of a container, so a node without a job is not judged.

- cause: rdma.wrong-device
  means: >-
    NCCL uses other RDMA ports than those of the compute fabric. NCCL_IB_HCA takes names as prefixes, so mlx5_1 also
    selects mlx5_10.
  signs: >-
    NCCL_IB_HCA matches nothing, or takes a stray port or both InfiniBand and RoCE, and connecting fails. In a slow job,
    it leaves out rails that the job has GPUs for, or lets in a slower port.
  looks_like: >-
    The prefix mlx5 for all ports is usual, and so is a script that names one adapter for each rank. A storage port, or
    both link layers, in a job that starts is at most a note.

- cause: rdma.port-down
  means: >-
    An RDMA port that the job needs has no link. At the start NCCL skips it without a word, and under a running job the
    transfers on it fail.
  signs: >-
    No other port is left, or the job uses or names this one and its peers go unanswered. In a log, a link goes down for
    good, with completion status 12 or a stated symptom. In a slow job, a rail that once had a link or an address is
    down, or one host logs fewer ports than the others.
  looks_like: >-
    Spare ports, ports that the job leaves out and NVSwitch management ports are down on healthy nodes. A "port error"
    event alone is a note, and a rail that never had a cable is only possible. EFA is not judged.
  limits: >-
    Without a job, a port that has had a link is a fault if it is one of four or more of the same board and PCI
    function. One that never had a link must be one of 4, 8 or 16, of which over three quarters are active at one rate.

- cause: rdma.no-subnet-manager
  means: >-
    An InfiniBand port gets its address and routes from the fabric's subnet manager. This one has a cable and a link,
    but no manager has set it up, so it carries nothing.
  signs: >-
    The port's physical state is LinkUp while its state stays INIT. The job needs it: no other port is left, or it uses
    this one and its peers go unanswered.
  looks_like: >-
    A port in Polling or Disabled has no link at all: see rdma.port-down. RoCE and EFA have no subnet manager, and need
    none.

- cause: rdma.wrong-gid
  means: >-
    A RoCE port has several addresses, called GIDs, and NCCL took one that its peers cannot reach. On InfiniBand, the
    wrong partition key does the same. Bootstrap passes over TCP, and RDMA then fails.
  signs: >-
    The GID is empty, link-local or RoCE v1, or the partition key is empty or a limited member's, and connecting fails
    or stands still. NCCL's error may show the GID itself.
  looks_like: >-
    RoCE v1 works within one subnet, so a job that runs on it is left alone. A GID index on InfiniBand, and a tenant's
    own partition key, are normal.

- cause: rdma.cross-rail
  means: >-
    A rail joins the same NIC of every node, and here each rail is a network of its own. NCCL connected NICs of two
    rails, and there is no route between them.
  signs: >-
    The RoCE ports are in several subnets with no gateway in any routing table, and a transfer has failed. An error that
    names the GIDs of two rails confirms it.
  looks_like: >-
    Separate subnets are fine when they are routed. An error within one rail has another cause.
  limits: >-
    InfiniBand's rails cannot be seen from a node.

- cause: rdma.memlock
  means: >-
    RDMA pins its buffers in memory, and the job's limit on locked memory is too low for them. The job inherits that
    limit from the daemon or container that starts it.
  signs: >-
    The job has a limit, and a registration fails with "Cannot allocate memory". A limit of 64 KiB under a job that
    stands still counts too.
  looks_like: >-
    "unlimited" in your shell says nothing of the job. The limit does not bind a job on TCP, nor one with CAP_IPC_LOCK
    outside a user namespace.
  limits: >-
    Less than 256 MiB of room is a note.

- cause: rdma.retry-exceeded
  means: >-
    An adapter sent a packet again and again, got no answer, and gave up. That says that the peer or the path is gone,
    but not why.
  signs: >-
    NCCL logs a completion with status 12, IBV_WC_RETRY_EXC_ERR. If all such errors name one host, look there first.
  looks_like: >-
    A peer that crashed or was killed gives the same error, as does a wrong GID or a dead port, and is then the cause.
    Status 5 only follows another error.

- cause: rdma.gpudirect-broken
  means: >-
    NCCL tried to let the NIC read and write GPU memory directly, and the drivers refused. Usually nvidia_peermem was
    built for other RDMA drivers than those in use.
  signs: >-
    A memory registration fails with "Bad address", or another error than a lack of memory. The job starts once
    GPUDirect RDMA is switched off.
  looks_like: >-
    "Cannot allocate memory" at the same call is rdma.memlock. A node that merely lacks nvidia_peermem may use DMA-BUF,
    or copy through host memory.

- cause: rdma.gpudirect-off
  means: >-
    Data between GPU and NIC takes a detour through host memory. The job runs, with less bandwidth between nodes.
  signs: >-
    NCCL's receiving channels lack GDRDMA. Without a log, the node has neither nvidia_peermem nor the open GPU driver.
  looks_like: >-
    Before Ampere, NCCL copies sends on purpose, and GeForce cards never have GPUDirect RDMA. EFA is not judged. If the
    drivers allow it and the NIC is too far away, see pcie.gpu-nic-distance.

- cause: rdma.idle-rail
  means: >-
    One of the node's compute ports is up, but the job sends nothing over it. The other ports carry its share, so
    collectives lose bandwidth.
  signs: >-
    The port's byte counter barely moves while its siblings' do. Fewer rails move than the job has GPUs.
  looks_like: >-
    Storage adapters are idle between reads. A job on some of the node's GPUs uses only their rails.
  limits: >-
    Idle is under 2% of the busiest rail, which must send 1 GB/s or more. If most rails are idle, that must last 20 s.

- cause: rdma.link-degraded
  means: >-
    A link came up with fewer lanes or at a lower speed, often through a bad cable. It still reads ACTIVE, and a ring
    runs at the pace of its slowest rail.
  signs: >-
    The port's rate is below that of its siblings, the same ports on adapters of the same model. The job sends data over
    it.
  looks_like: >-
    A ninth or fifth card of the same model is often for storage, and may be slower by design. A port that the job
    leaves idle costs nothing, and EFA is not judged.
  limits: >-
    A node whose ports are all equally slow has no sibling to show it.

- cause: rdma.link-flap
  means: >-
    A link drops and recovers. A short drop stalls every rank, and one that outlasts the retries ends the job.
  signs: >-
    link_downed, link_error_recovery or carrier_changes rises between samples. Or the kernel's log, a syslog or NCCL's
    events show the port down and up again while the job ran.
  looks_like: >-
    Old counts, links that settle at boot and containers' interfaces mean nothing. A flap that training outlived is not
    why the job later died.
  limits: >-
    The first 5 minutes of a supplied dmesg are left out, and a last flap over an hour ago is only possible. Without a
    job, three flaps in the last hour count.

- cause: rdma.congestion
  means: >-
    More traffic wants a link than it can carry, so the fabric tells this port to hold back. The full link may be far
    away, and filled by another job.
  signs: >-
    Pause frames, waits for credit, ECN notices or discards rise while the port runs far below its rate. In a cloud, an
    allowance counter rises.
  looks_like: >-
    Some back-pressure on a port near its full rate is the fabric at work. Old counts mean nothing.
  limits: >-
    Pauses, waits and notices count only on a port below 60% of its line rate. The counters are shared by all jobs on
    the node.
