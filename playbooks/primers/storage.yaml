- cause: storage.hung
  means: >-
    A file system or its server has stopped answering. A rank that touches it blocks in the kernel, often beyond
    killing, and the others wait for that rank.
  signs: >-
    A rank or its loaders wait for I/O in every sample, in state D, and move no data. Or the mount gives no answer or
    only errors, is frozen, or lies on a suspended device or a drive with no live controller.
  looks_like: >-
    A checkpoint that is being flushed also waits in state D, but data moves. Loaders that still get data are only slow:
    see storage.slow.
  limits: >-
    A read of the job's files counts when it blocks for 3 s, and is likely if a rank waits for I/O too. A blocked rank
    alone is likely with a stated symptom or two minutes of silence in the log.

- cause: storage.slow
  means: >-
    A rank waits for its data, so it comes late to each collective and all the others wait too. The network gets the
    blame, but the files are what is slow.
  signs: >-
    A rank or its helpers stay in a wait for I/O while its GPU is underused. Or an NVMe drive is at its own warning
    temperature, where it slows itself down.
  looks_like: >-
    Loaders that read ahead of a busy GPU wait for I/O all day, and do no harm. A wait for the GPU driver looks the same
    in ps.
  limits: >-
    The GPU must be at most 60% busy. It is only possible during a checkpoint, and for another user's job, whose waits
    cannot be read.

- cause: storage.full
  means: >-
    The file system has run out of space or inodes, or the user out of quota. The save fails with or without GDS, and
    may leave a file that is cut short.
  signs: >-
    A write fails with "No space left on device" or "Disk quota exceeded". Or the directory's file system has no inodes,
    or next to no room.
  looks_like: >-
    df may show free space while the inodes or a quota are used up. The same words about /dev/shm are host.shm.
  limits: >-
    Full is under 4 MB and 5% of the disk or quota. Under 1%, it is likely below 1 GB and possible below 100 GB. Quotas
    on NFS, Lustre and the like are not seen.

- cause: storage.permission
  means: >-
    The job's user may not write to the directory, or the file system is read-only. The kernel also makes one read-only
    by itself after errors.
  signs: >-
    The user may not enter or write to a directory on the path, the mount is read-only, or the directory is immutable.
    In a log, a checkpoint's path is refused.
  looks_like: >-
    That you can write there says nothing of the job's user or its container's mounts. A directory that the job only
    reads may be read-only on purpose, so that is only possible.
  limits: >-
    The kernel judges for root and for the job's user. Anyone else goes by the mode, which is likely, or possible with
    an access list or on a server.

- cause: storage.io-failed
  means: >-
    The drive or the file system fails writes, or gives back other bytes than it was given. Checkpoints on it cannot be
    trusted.
  signs: >-
    Data that was just written reads back differently, in a storage test or in gdsio's verification. The kernel's log
    often has errors of the drive beside it.
  looks_like: >-
    gdsio's verification also fails on a file that was not written with -V. A full disk fails writes too, and says so.
