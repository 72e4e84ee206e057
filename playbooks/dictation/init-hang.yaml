- id: bootstrap-interface
  steps: [init-hang 4.1, init-hang 4.2]
  command: grep -m4 Bootstrap LOG
  look: The name after "Using".
  text: Which interface did NCCL take?
  answers:
    - {id: bridge, label: "lo, docker0 or another bridge", finds: net.wrong-interface}
    - {id: none, label: "It says: no socket interface found", finds: net.no-interface}
    - {id: training, label: The training network's, rules_out: [net.wrong-interface, net.no-interface]}
