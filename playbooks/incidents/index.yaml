- name: firewall
  story: A two-node job prints "Init START" and then nothing.
  cause: net.firewall
  scenario: firewall-drop
  nccl: 2.30.7
  node: a
- name: missing-rank
  story: Three of four ranks spin at full CPU, and no error appears.
  cause: launch.missing-ranks
  scenario: missing-rank
  nccl: 2.30.7
  node: b
- name: docker-bridge
  story: The job worked until someone ran docker compose on the nodes.
  cause: net.wrong-interface
  scenario: wrong-interface-same-address
  nccl: 2.30.7
  node: b
- name: mtu
  story: Ping and ssh work, all ranks join, and start-up still hangs.
  cause: net.mtu-mismatch
  scenario: mtu-mismatch
  nccl: 2.30.7
  node: a
- name: rank-behind
  story: The job ran, then went quiet. No rank has printed an error.
  cause: collective.rank-absent
  scenario: rank-behind
  nccl: 2.30.7
  node: a
- name: elsewhere
  story: This node looks fine, and the job still waits.
  cause: ""
  scenario: missing-rank
  nccl: 2.30.7
  node: a
- name: healthy
  story: The log went quiet after start-up. Is that bad?
  cause: ""
  scenario: healthy
  nccl: 2.30.7
  node: a
- name: hot-gpu
  story: Four nodes are hardly faster than two. (Simulated.)
  symptom: slow
  cause: gpu.throttled
