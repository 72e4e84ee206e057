# The errors of cufile.log that name no cause, mostly by the part of the library that logs them. Fallbacks are tried in
# the order of the files' names, so this one follows the others.

- id: cufile-pin-failed
  symptom: gds-checkpoint
  fallback: true
  suspects: [gds.buffer, gds.gpu-unsupported, gds.version-mismatch]
  literals: [nvidia-fs MAP ioctl failed, " map failed", Buffer map failed for, update bar usage, get bounce buffer, obtain bounce buffer, getting bounce buffers, buffer pool initializating, legacy pool init failed,
    Slab pool init failed, No suitable slab pool, nvfs_bb_init failed, shadow buffer memory alloc, "cuMemAlloc failed", ERROR  cufio-px-pool]
  pattern: 'tid=\d+\] ERROR|nvidia-fs MAP'
  example: "nvidia-fs MAP ioctl failed : ioctl_return: -12 ioctl_ret: -1"
  summaries: [cuFile could not get or pin a buffer. The kernel's log may say why.]

- id: cufile-setting-failed
  symptom: gds-init
  fallback: true
  suspects: [gds.config-invalid]
  literals: ["failed to load config:", "failed to load user config:", failed to load default settings, error reading config, "invalid value for", invalid mount point, mount point is not a dir, "num posix slab ", " array sizes: ",
    Failed to set max cache, Failed to set per buffer, Failed to set visible dev, stream memops v1 is disabled]
  pattern: 'tid=\d+\] ERROR'
  example: "[pid=7 tid=7] ERROR  0:300 invalid mount point /mnt/gone"
  summaries: [cuFile could not apply one of its settings.]

- id: cufile-not-a-file
  symptom: gds-init
  fallback: true
  suspects: [gds.fs-unsupported, gds.open-flags]
  literals: ["Register error, unsupported file type", "Register error, invalid file desc", "Register error, failed to verify fd", "Register error, file is already", file handle type not supported, not allowing special fds]
  example: "cuFileHandleRegister error, unsupported file type"
  summaries: ["cuFile was given a descriptor that is closed, registered already, or not of a regular file."]

- id: cufile-file-refused
  symptom: gds-init
  effect: true
  fallback: true
  suspects: [gds.container, gds.fs-unsupported, gds.device-unsupported, gds.ext4-journal-mode, gds.transport-missing]
  literals: [file checks failed, failed to allocate file object, get volume attributes, getting volume attributes, "ERROR  cufio-fs:", "ERROR cufio-fs:", "ERROR  cufio-udev:", "ERROR cufio-udev:", "ERROR  cufio-obj:", "ERROR  cufio-mnt:"]
  pattern: 'cuFile|cufio|volume attr'
  example: "cuFileHandleRegister error, file checks failed"
  summaries: [cuFile refused a file. The reason is in the lines above this one in cufile.log.]

- id: cufile-start-failed
  symptom: gds-init
  effect: true
  fallback: true
  suspects: [gds.driver-not-loaded, gds.config-invalid, gds.container]
  literals: [cuFile initialization failed, cuFile resource allocation, "ERROR  cufio-drv:", "ERROR cufio-drv:", "ERROR  cufio-plat:", "ERROR cufio-plat:", "ERROR  cufio-cuda:"]
  example: cuFile initialization failed
  summaries: [cuFile could not start. The reason is in the lines above this one.]

- id: cufile-io-failed
  symptom: gds-checkpoint
  effect: true
  fallback: true
  suspects: [gds.io-errors, gds.buffer]
  literals: [ERROR  cufio_batch, ERROR cufio_batch, ERROR  cufio_async, "ERROR  cuf-", ERROR  nvfs_bio, ERROR  cufio-px, subio failed retval, Setting I/O to failed, non-retriable error, "RMW failed:", ioctl failed to queue, async_submit failed, "IO failed with ret", "async IO failed", error issuing IO]
  pattern: 'tid=\d+\] ERROR'
  example: "[pid=7 tid=9] ERROR  cufio_batch:900 Error while submitting IO events"
  summaries: [A transfer of cuFile's failed.]

# Only Weka and GPFS need cuFile's own RDMA. Without a topology or statistics, it carries on.
- id: cufile-rdma
  cause: gds.transport-missing
  confidence: possible
  fallback: true
  literals: [ERROR  cufio-rdma, ERROR cufio-rdma, ERROR  curdma-, "ERROR  cufio-dr:"]
  example: "[pid=7 tid=7] ERROR  cufio-rdma:400 failed to register with RDMA"
  summaries: ["cuFile's own RDMA does not work. That matters on Weka and GPFS, and not on local drives."]

- id: cufile-survived
  fallback: true
  literals: [ERROR  cufio-topo, ERROR cufio-topo, ERROR  cufile-topo, ERROR  cufio-stats, ERROR  cufio-plat-sysfs, present in topology device attr]
  example: "[pid=7 tid=7] ERROR  cufio-topo-nvfs:70 pci device not present in topology device attribute table: 0000:00:04.0"
  summaries: ["cuFile could not map the PCI devices or keep statistics, and carries on."]

- id: cufile-abort
  symptom: gds-init
  fallback: true
  literals: ["Assertion failure, file index"]
  example: "Assertion failure, file index :cufio-obj  line :90"
  summaries: [One of cuFile's own checks failed. Try a newer release.]

- id: cufile-error
  symptom: gds-init
  effect: true
  fallback: true
  literals: ["] ERROR  cufio", "] ERROR cufio", "] ERROR  0:"]
  pattern: 'tid=\d+\] ERROR +\S+ (?P<words>[A-Za-z][A-Za-z ,/_-]*[a-z])?'
  example: "[pid=7 tid=7] ERROR  0:400 mutex initialization failed with ret 12"
  summaries: ["cuFile logged an error that names no cause: {words}.", cuFile logged an error that names no cause.]
