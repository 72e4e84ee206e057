# How a process ended. A shell gives 128 plus the signal's number, and torchrun gives the number with a minus.

- name: SIGHUP
  codes: [129]
  means: The terminal or ssh session of the job was closed.
  role: cause
  because: It came from outside the job.
  causes: [job.killed]

- name: SIGINT
  codes: [130]
  means: Someone pressed Ctrl-C, or a launcher passed that on.
  role: cause
  because: It came from outside the job.
  causes: [job.killed]

- name: SIGABRT
  codes: [134]
  means: The process aborted itself, as PyTorch's watchdog does after a timeout.
  role: depends
  because: After a watchdog's timeout it is an effect. Otherwise the lines just before it give the cause.
  causes: [collective.rank-absent, job.rank-crashed]

- name: SIGBUS
  codes: [135]
  means: The process touched mapped memory that is not there, most often in a full /dev/shm.
  role: cause
  because: This rank died first-hand, and the others' errors follow.
  causes: [host.shm, job.rank-crashed]

- name: SIGKILL
  codes: [137]
  means: 'Something killed the process: the kernel for lack of host memory, the scheduler, or a launcher that was cleaning up.'
  role: depends
  because: It is the cause on the first rank to end, and an effect on ranks that the launcher then killed.
  causes: [job.host-oom, job.killed]

- name: SIGSEGV
  codes: [139]
  means: The process touched memory that is not its own.
  role: cause
  because: This rank died first-hand, unless an NCCL warning came just before.
  causes: [job.rank-crashed]

- name: SIGTERM
  codes: [143]
  means: The process was asked to end, by the scheduler or by its launcher.
  role: depends
  because: It is an effect when a launcher stops the other ranks after one has failed. If all got it at once, the job was ended from outside.
  causes: [job.killed, job.rank-crashed]
