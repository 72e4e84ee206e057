# What each class of diagnose/rules means to the reader of one line.

- name: harmless
  role: harmless
  because: It calls for no action by itself.
  check: If the job failed, look for another Xid at the same time.
  command: sudo dmesg -T | grep -E 'Xid|NVRM'

- name: application
  role: cause
  because: It ends the program, and is nearly always a bug in it. Suspect the GPU only if different programs fail on the same one.
  causes: [job.rank-crashed]
  check: Run again so that the error comes from the call that caused it.
  command: export CUDA_LAUNCH_BLOCKING=1

- name: unlisted
  role: depends
  because: unstick has no class for this code, and never takes it for fatal. It matters if the job failed at the same time.
  causes: [gpu.fault]

- name: watch
  role: depends
  because: The job must restart. The GPU is at fault if this recurs on it.
  causes: [gpu.fault]

- name: drain
  role: cause
  because: Work that runs may finish, and then the GPU needs a reset.
  causes: [gpu.fault]

- name: reset
  role: cause
  because: The GPU is unusable until it is reset. The errors of other ranks follow from it.
  causes: [gpu.fault]

- name: reboot
  role: cause
  because: The node needs a reboot. The errors of other ranks follow from it.
  causes: [gpu.fault]

- name: worded
  role: depends
  because: Go by the line's own word. Fatal needs a reset or a reboot, and non-fatal needs nothing.
  causes: [gpu.fault]
