# A site file for unstick. Keep the parts that you need, and save it as
# /etc/unstick/NAME.yaml or ~/.config/unstick/NAME.yaml. Then: unstick site
# It is only data: unstick shows the commands in it, and never runs them.
format: 1

# What a node should have. Every key is optional. Each entry that fits a node
# is laid over those before it.
nodes:
  - hosts: ['gpu[001-128]', 'spare-*']
    interface: ib0         # where NCCL should listen; a list allows several
    gpus: 8
    rdma_ports: 8          # active, and at link_gbps if that is given
    link_gbps: 400
    versions:
      driver: at least 550.54
      nccl: at least 2.21
      cuda: 12.4           # also allows 12.4.1
      kernel: 5.15.0
      ofed: at least 24.10
      firmware: [at least 28.39.1002]  # one for each model of adapter
    busbw_floor:           # GB/s, for all_reduce_perf at 1 GiB or more
      one_node: 450
      across_nodes: 330
  - gpu_model: A100        # whole words of the GPU's name
    link_gbps: 200
    busbw_floor: {one_node: 220, across_nodes: 170}

# Causes of your own. Their ids begin with "site.".
causes:
  - id: site.licence
    title: The licence server refused the job
    owner: admin           # user, admin, network or vendor
    explains: [job.rank-crashed]  # mere effects, hidden while this holds
    fix: Free a seat, and start the job again.
    command: lmstat -a
  - id: site.backup
    title: The nightly backup fills the network
    owner: network
    only_slows: true       # a note, unless the complaint is slowness
    fix: Wait for the backup to end, or have it paused.

# Lines to recognise in logs, for your causes or for unstick's.
signatures:
  - id: no-seat
    contains: no licence seat left  # at least 11 bytes, and the same each time
    pattern: 'left on (?P<server>\S+)'  # optional; the line must match it too
    example: 'solver: no licence seat left on lic1'
    means: '{server} has no seat left.'
    cause: site.licence
    confidence: confirmed  # or likely, the default, or possible
    symptom: init-hang     # optional; otherwise the log decides
    blames_writer: false   # true if the rank that prints it is the culprit
  - id: telemetry
    contains: telemetry plugin is not configured
    example: 'NCCL WARN telemetry plugin is not configured'
    harmless: true

# Questions for the walk and for dictation.
questions:
  - id: backup
    text: Is the backup running?
    symptoms: [slow]       # all of them, if left out
    command: systemctl is-active backup
    look_for: The one word that it prints.
    why: It shares the uplinks with training.
    answers:
      - {id: active, label: It says active, finds: site.backup}
      - {id: failed, label: It says failed, suspects: [storage.slow]}
      - {id: inactive, label: It says inactive, rules_out: [site.backup]}

# More advice for any cause.
advice:
  - cause: [gpu.fault, expected.gpus]
    first: true            # ahead of unstick's own, so it is the next action
    text: Drain the node with our script, which also opens a ticket.
    command: drain-node NODE
  - cause: net.socket-fallback
    kind: workaround       # or fix, the default, or test
    text: Name our rails.
    set: [NCCL_IB_HCA=mlx5]  # written in the syntax of the job's launcher

links:
  - cause: gpu.fault
    title: Replacing a GPU
    url: https://wiki.example.com/gpu-swap

# A contact for a cause replaces the one for its owner.
contacts:
  - {owner: network, contact: 'Network on-call, extension 4100'}
  - {cause: site.licence, contact: licences@example.com}

# Findings that you live with. They become notes that give the reason.
accept:
  - cause: [rdma.port-down, expected.ports]
    reason: The cable is on order.
    hosts: gpu017          # optional, as are text and until
    text: mlx5_3
    until: 2030-06-30

# A drill for "unstick learn", from a bundle in this folder. Make one with
# "unstick capture -o licence.unstick", then take the comment signs away.
#drills:
#  - name: licence
#    title: It dies at once
#    level: 1              # to 3
#    symptom: init-hang
#    page: My job ends a minute after it starts. It ran well yesterday.
#    bundle: licence.unstick
#    cause: site.licence   # a list for a double fault; none for a healthy job
#    decoys:
#      - {cause: net.firewall, why: No connection was refused or timed out.}
#    hints: [Read the first error.]
#    moral: Not every failure at start-up is the network's.
