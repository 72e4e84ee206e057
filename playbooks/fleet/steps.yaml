# The steps of a whole job. They come before the symptom's tree, and their rules are rules.FleetRules.
- id: "0.1"
  title: Does every node answer?
  checks: Whether unstick could run on each of the job's nodes, and why not.
  why: A node that has died or lost its network writes no error. The others wait for it.
  rule: contacts
  causes: [host.unresponsive]
  commands:
    - pdsh -w HOSTS uptime

- id: "0.2"
  title: What does Slurm say?
  checks: The state of the job and of its nodes, and how its steps ended.
  why: Slurm knows of a lost node, a time limit or a lack of memory that the job's own output may not show.
  rule: slurm
  commands:
    - sacct -j {slurm_job} -o JobID,State,ExitCode,NodeList; sinfo -R
    - sacct -j JOB -o JobID,State,ExitCode,NodeList; sinfo -R

- id: "0.3"
  title: Do all pods run?
  checks: Each pod's phase, events and last state, its sidecars, and the network policies that select it.
  why: The pods that run wait for one that is Pending or has restarted, and a policy or a mesh can block their ports.
  rule: pods
  commands:
    - kubectl get pods,networkpolicies -o wide; kubectl events --types=Warning

- id: "0.4"
  title: Is every rank there?
  checks: The ranks of all nodes together, against the size of the job.
  why: Start-up waits for the last rank. One node alone cannot tell a rank that is elsewhere from one that is missing.
  rule: all-ranks
  commands:
    - pdsh -w HOSTS 'nvidia-smi --query-compute-apps=pid --format=csv,noheader | wc -l' | dshbak -c

- id: "0.5"
  title: Do the nodes agree?
  checks: The interface, subnet and transport that NCCL chose on each node.
  why: Each node chooses for itself. A choice that is sound there fails if its peers chose another network.
  rule: peers
  commands:
    - grep -hE 'Bootstrap ?:|Using network' LOG | sort

- id: "0.6"
  title: Do connections arrive?
  checks: Each connection that is stuck, against the listener, the route and the firewall at its other end.
  why: The caller sees only silence. The node that it calls shows why.
  rule: calls-arrive
  commands:
    - pdsh -w HOSTS 'ss -tn state syn-sent; ss -tln'

- id: "0.7"
  title: Is one node unlike the rest?
  checks: Versions, settings, ports, PCIe links and clocks, among nodes of the same hardware.
  why: A node that was repaired or missed an update looks sound alone, and the slowest node sets the pace.
  rule: odd-node
  commands:
    - pdsh -w HOSTS 'uname -r; cat /sys/module/nvidia/version /sys/class/infiniband/*/ports/*/rate' | dshbak -c
