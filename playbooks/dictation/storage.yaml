# gdscheck is never dictated: it opens the job's GPUs, writes a log, and can hang.
- id: cufile-file-refused
  steps: [gds-init 1.2]
  command: grep -E 'udev|EXT4|RAID|block d|flags|unalig' cufile.log | tail
  look: >-
    The file is in the job's working directory. Go by the date of the run that failed.
    Pasting it, or a saved report of gdscheck, says more.
  text: Why did cuFile refuse the file?
  answers:
    - {id: no-udev, label: "udev property not found: ID_FS_USAGE", finds: gds.container}
    - {id: no-device, label: "error creating udev_device, with dev_no: 0:", finds: gds.fs-unsupported}
    - {id: journal, label: EXT4 journal options not found, finds: gds.ext4-journal-mode}
    - {id: device, label: "Unsupported block device, or RAID level not supported", finds: gds.device-unsupported}
    - {id: integrity, label: An integrity check is not supported, finds: gds.block-integrity}
    - {id: flags, label: fd opened with unsupported flags, finds: gds.open-flags}
    - {id: unaligned, label: could not perform unaligned writes, finds: gds.unaligned}
    - id: nothing
      label: None of these
      doubts: [gds.container, gds.fs-unsupported, gds.ext4-journal-mode, gds.device-unsupported, gds.block-integrity, gds.open-flags, gds.unaligned]

- id: cufile-driver-lines
  steps: [gds-init 1.2]
  command: grep -E 'nvidia.fs|compatible|bar-usage' cufile.log | tail
  look: Go by the date of the run that failed, and take the first answer that fits. The lines can be pasted.
  text: What does cuFile say of its driver?
  answers:
    - {id: not-loaded, label: nvidia-fs.ko driver not loaded, finds: gds.driver-not-loaded}
    - {id: version, label: driver version mismatch, finds: gds.version-mismatch}
    - {id: not-registered, label: A driver is not registered with nvidia-fs, finds: gds.transport-missing}
    - {id: bar-full, label: Inc-bar-usage failed, finds: gds.buffer}
    - {id: map-failed, label: MAP ioctl failed, suspects: [gds.gpu-unsupported, gds.buffer]}
    - {id: forced, label: forcing cufile into compatible mode, finds: gds.compat-mode}
    - {id: fallback, label: running in compatible mode, suspects: [gds.driver-not-loaded, gds.compat-mode, gds.container]}
    - id: nothing
      label: "None of these, or it is using P2PDMA"
      doubts: [gds.driver-not-loaded, gds.version-mismatch, gds.transport-missing, gds.buffer, gds.compat-mode]

- id: gds-program-error
  steps: [gds-init 1.2, gds-init 2.3]
  command: grep -m5 -iE 'cufi|gds|json config|current file' LOG
  look: LOG is the job's own output, with its errors. Take the first answer that fits. The lines can be pasted.
  text: What does the program say?
  answers:
    - {id: no-library, label: "libcufile.so: cannot open shared object file", finds: gds.not-installed}
    - {id: no-module, label: "torch.cuda has no gds, or a _gds_ name is not supported", finds: gds.torch-too-old}
    - {id: bad-config, label: "invalid json config, or: failed: Success", finds: gds.config-invalid}
    - {id: udev-assertion, label: Assertion failure in cufio-udev, finds: gds.platform-unsupported, suspects: [gds.container]}
    - {id: no-driver, label: "nvidia-fs driver is not loaded, or 5001", finds: gds.driver-not-loaded}
    - {id: flags, label: "unsupported file open flags, or 5019", finds: gds.open-flags}
    - id: file-refused
      label: "not supported on current file, internal error, 5008, 5027 or 5030"
      suspects: [gds.container, gds.ext4-journal-mode, gds.fs-unsupported, gds.device-unsupported, gds.transport-missing]
    - id: nothing
      label: None of these
      doubts: [gds.not-installed, gds.torch-too-old, gds.config-invalid, gds.platform-unsupported, gds.driver-not-loaded, gds.open-flags]

- id: torch-and-cufile-packages
  steps: [gds-init 2.1, gds-init 2.2]
  command: pip list | grep -E '^torch |cufile'
  look: Run it in the job's Python environment. torch.cuda.gds needs 2.7 or later, built for CUDA 12.6 or later.
  text: Which PyTorch is it?
  answers:
    - {id: unused, label: "Any: the job calls cuFile through KvikIO, DALI or C", rules_out: [gds.torch-too-old]}
    - {id: old, label: Older than 2.7, finds: gds.torch-too-old}
    - {id: other-build, label: "It ends in +cpu, +cu118 or +rocm", finds: gds.torch-too-old}
    - {id: with-cufile, label: "2.7 or later, and nvidia-cufile is listed", rules_out: [gds.torch-too-old]}
    - {id: without-cufile, label: "2.7 or later, and no cufile is listed", doubts: [gds.torch-too-old]}

- id: system-libcufile
  steps: [gds-init 2.2]
  command: /sbin/ldconfig -p | grep cufile
  look: Run it where the job runs, in its container if it has one. A copy from pip or conda does not show here.
  text: Does the system have libcufile?
  answers:
    - {id: listed, label: libcufile.so.0 is listed, doubts: [gds.not-installed]}
    - {id: packaged, label: "Nothing, but pip or conda has a cufile package", doubts: [gds.not-installed]}
    - {id: missing, label: "Nothing, and they have none either", suspects: [gds.not-installed]}

- id: cufile-config-modes
  steps: [gds-init 2.3]
  command: grep -E 'compat_mode|p2pdma' /etc/cufile.json
  look: >-
    If the job sets CUFILE_ENV_PATH_JSON, use that file. Leave out lines that start with //.
    allow_compat_mode is true on healthy nodes.
  text: What does the configuration set?
  answers:
    - {id: forced, label: force_compat_mode is true, finds: gds.compat-mode}
    - {id: quoted, label: true or false stands in quotes, finds: gds.config-invalid}
    - {id: p2pdma-on-fabric, label: "use_pci_p2pdma is true, and the drive is NVMe over a network", suspects: [gds.config-invalid]}
    - {id: usual, label: "None of these, or: No such file", doubts: [gds.config-invalid]}

- id: gds-gpu-model
  steps: [gds-init 3.1]
  command: nvidia-smi -L
  look: The model's name. Data centre and workstation GPUs have a direct path, and GeForce cards do not.
  text: Which GPU is it?
  answers:
    - {id: geforce, label: GeForce or TITAN, finds: gds.gpu-unsupported}
    - {id: spark, label: GB10 (DGX Spark), finds: gds.platform-unsupported}
    - {id: data-centre, label: "V100, T4, A100, L40, H100, B200 or the like", rules_out: [gds.gpu-unsupported]}
    - {id: other, label: Another, doubts: [gds.gpu-unsupported]}

- id: gds-kernel-name
  steps: [gds-init 3.1]
  command: uname -r
  look: Whether the kernel is that of Windows' WSL, which has no GPUDirect Storage.
  text: Is it WSL?
  answers:
    - {id: wsl, label: The name has microsoft or WSL in it, finds: gds.platform-unsupported}
    - {id: linux, label: It has neither, doubts: [gds.platform-unsupported]}

- id: nvidia-fs-version
  steps: [gds-init 3.2]
  command: head -3 /proc/driver/nvidia-fs/stats
  look: >-
    The version after "NVFS Driver". P2PDMA needs no module; it is on only where cufile.json has use_pci_p2pdma true,
    or the job sets CUFILE_USE_PCIP2PDMA.
  text: Is nvidia-fs loaded?
  answers:
    - {id: bad-version, label: "It is 2.25.6, or older than 2.12", finds: gds.version-mismatch, rules_out: [gds.driver-not-loaded]}
    - {id: loaded, label: It is another version, rules_out: [gds.driver-not-loaded]}
    - {id: p2pdma, label: "No such file, and P2PDMA is on", doubts: [gds.driver-not-loaded, gds.version-mismatch]}
    - {id: missing, label: "No such file, and P2PDMA is off", finds: gds.driver-not-loaded}

- id: gds-container-files
  steps: [gds-init 3.3]
  command: ls -d /run/udev/data /dev/nvidia-fs0
  look: Run it inside the job's container. Without the nvidia-fs module, the host has no /dev/nvidia-fs0 either.
  text: Which of the two are there?
  answers:
    - {id: no-container, label: "Any: the job is not in a container", rules_out: [gds.container]}
    - {id: no-udev, label: /run/udev/data is missing, finds: gds.container}
    - {id: no-device, label: "/dev/nvidia-fs0 is missing, and the host has it", finds: gds.container}
    - {id: as-host, label: "Both, or all but a /dev/nvidia-fs0 that the host lacks too", rules_out: [gds.container]}

- id: directory-answers
  steps: [gds-init 4.1]
  command: stat -f DIR
  look: DIR holds the job's files. On a hung mount this may never return, so use a spare terminal.
  text: Does the file system answer?
  answers:
    - {id: silent, label: "Nothing is printed for half a minute", finds: storage.hung}
    - {id: stale, label: "Stale file handle, or: Transport endpoint is not connected", finds: storage.hung}
    - {id: answers, label: It prints a few lines at once, doubts: [storage.hung]}

- id: directory-mount
  steps: [gds-init 4.2]
  command: findmnt -uT DIR
  look: FSTYPE and OPTIONS. For ext4, the very words data=ordered must be there. This may block on a hung mount.
  text: What is DIR mounted as?
  answers:
    - {id: xfs, label: xfs, rules_out: [gds.fs-unsupported, gds.ext4-journal-mode]}
    - {id: ext4-ordered, label: ext4 with data=ordered, rules_out: [gds.fs-unsupported, gds.ext4-journal-mode]}
    - {id: ext4-other, label: ext4 without those words, finds: gds.ext4-journal-mode, rules_out: [gds.fs-unsupported]}
    - {id: no-direct-path, label: "overlay, tmpfs, btrfs or zfs", finds: gds.fs-unsupported, rules_out: [gds.ext4-journal-mode]}
    - {id: nfs-tcp, label: nfs or nfs4 with proto=tcp, finds: gds.fs-unsupported, rules_out: [gds.ext4-journal-mode]}
    - id: network
      label: "lustre, gpfs, wekafs, beegfs, or nfs with proto=rdma"
      rules_out: [gds.fs-unsupported, gds.ext4-journal-mode, gds.device-unsupported, gds.block-integrity]
    - {id: other, label: Another type, suspects: [gds.fs-unsupported], rules_out: [gds.ext4-journal-mode]}

- id: drives-below-directory
  steps: [gds-init 4.3]
  command: lsblk -s -o NAME,TYPE DEVICE
  look: DEVICE is the /dev name that df DIR shows. The rows go from it down to its drives.
  text: What lies below the file system?
  answers:
    - {id: mapped, label: "A TYPE is lvm, crypt or mpath", finds: gds.device-unsupported}
    - {id: raid, label: A TYPE is a raid other than raid0, finds: gds.device-unsupported}
    - {id: not-nvme, label: "A disk's name starts with sd, vd or xvd", suspects: [gds.device-unsupported]}
    - {id: nvme, label: "Only nvme disks, their partitions, and raid0", doubts: [gds.device-unsupported]}
    - {id: network, label: There is no /dev name, rules_out: [gds.device-unsupported, gds.block-integrity]}

- id: nvme-integrity-format
  steps: [gds-init 4.3]
  command: grep . /sys/block/nvme*/integrity/format
  look: The word after the colon, for the drives below DIR only.
  text: Are the drives formatted with metadata?
  answers:
    - {id: metadata, label: "One says nop, or a name with DIF in it", finds: gds.block-integrity}
    - {id: none, label: "All say none, or: No such file", rules_out: [gds.block-integrity]}

- id: nvidia-fs-storage-drivers
  steps: [gds-init 4.4]
  command: cat /proc/driver/nvidia-fs/modules
  look: >-
    Local NVMe needs nvme, NVMe over a network nvme_rdma, NFS rpcrdma, Lustre lnet, and GPFS mmfslinux. wekafsio is always
    there, and means nothing. If there is no such file, choose "Don't know".
  text: Is the driver of their storage listed?
  answers:
    - {id: listed, label: It is listed, rules_out: [gds.transport-missing]}
    - {id: p2pdma, label: "It is not, but cufile.json turns P2PDMA on", doubts: [gds.transport-missing]}
    - {id: missing, label: "It is not, and P2PDMA is off", finds: gds.transport-missing}

- id: checkpoint-room-taken
  steps: [gds-checkpoint 1.3]
  command: ls -lsh FILE
  look: >-
    FILE is a .pt whose save ended a minute ago or more. The first number is the room that it takes, and the one before
    the date is its size. Some file systems compress, or always show 0, so compare with a good checkpoint.
  text: Does the file take as much room as its size?
  answers:
    - {id: hollow, label: "Far less, where a good checkpoint does not", finds: gds.unwritten}
    - {id: short, label: Its size is far below a good checkpoint's, suspects: [gds.unwritten, storage.full]}
    - {id: whole, label: About as much, doubts: [gds.unwritten]}

- id: write-errors-logged
  steps: [gds-checkpoint 2.2]
  command: grep -m4 -E 'No space|quota|denied|Read-only|put error' LOG
  look: LOG is the job's output. Only lines about the checkpoint count, not those about a cache, a log or /dev/shm.
  text: Why did the write fail?
  answers:
    - {id: full, label: "No space left on device, or: Disk quota exceeded", finds: storage.full}
    - {id: refused, label: "Permission denied, or: Read-only file system", finds: storage.permission}
    - {id: io-error, label: Input/output error, suspects: [gds.io-errors, gds.block-integrity, gds.config-invalid]}
    - {id: nothing, label: Nothing about the checkpoint, doubts: [storage.full, storage.permission]}

- id: directory-room
  steps: [gds-checkpoint 2.2]
  command: df -h --output=avail,iavail DIR
  look: The free space and free inodes. A user's quota does not show here. This may block on a hung mount.
  text: Is there room for a checkpoint?
  answers:
    - {id: no-space, label: Avail is less than one checkpoint, finds: storage.full}
    - {id: no-inodes, label: "IFree is 0, on ext4, xfs or lustre", finds: storage.full}
    - {id: room, label: There is enough, doubts: [storage.full]}

- id: directory-writable
  steps: [gds-checkpoint 2.2]
  command: ls -ld DIR; id
  look: Run it as the job's user. The letters are in threes, for the owner, the group and others. This may block on a hung mount.
  text: May the job write there?
  answers:
    - {id: writable, label: "The three that apply to this user have w, or the user is root", doubts: [storage.permission]}
    - {id: refused, label: "They have no w, or it says: Permission denied", finds: storage.permission}
    - {id: access-list, label: "They have no w, but end in a plus", suspects: [storage.permission]}

- id: nvme-controller-states
  steps: [gds-checkpoint 2.3]
  command: grep . /sys/class/nvme/*/state
  look: The word after the colon, for the drives below DIR. Run it twice.
  text: Are the drives' controllers live?
  answers:
    - {id: lost, label: "One stays connecting, resetting or dead", finds: storage.hung}
    - {id: live, label: "All are live, or: No such file", doubts: [storage.hung]}

- id: nvme-heat-alarms
  steps: [gds-checkpoint 2.3]
  command: grep . /sys/class/nvme/*/hwmon*/temp1_alarm
  look: 1 means that a drive is past its temperature limit. This asks each drive, and may block on one that is not live.
  text: Is a drive below DIR too hot?
  answers:
    - {id: hot, label: One shows 1, finds: storage.slow}
    - {id: cool, label: "All show 0, or: No such file", doubts: [storage.slow]}

- id: checkpoint-open-flags
  steps: [gds-checkpoint 4.1]
  command: lsof +fg -p PID | grep DIR
  look: >-
    Run it during a save, as the job's user. Read the flags of the checkpoint, such as W,DIR,LG, and not those of logs. This
    may block on a hung mount. If it is not listed, choose "Don't know".
  text: How is the checkpoint opened?
  answers:
    - {id: refused, label: "With AP (append), or ND or NB (non-blocking)", finds: gds.open-flags}
    - {id: plain, label: With none of those, doubts: [gds.open-flags]}

- id: bar1-room
  steps: [gds-checkpoint 4.2]
  command: nvidia-smi -q -i GPU | grep -A3 BAR1
  look: GPU is the number of one that saves, such as 0. Run it during a save. With P2PDMA, BAR1 always looks full.
  text: Is there room in BAR1?
  answers:
    - {id: small, label: Total is 256 MiB or less, suspects: [gds.buffer]}
    - {id: full, label: "Free is less than the largest tensor, and P2PDMA is off", suspects: [gds.buffer]}
    - {id: room, label: "There is enough, or P2PDMA is on", doubts: [gds.buffer]}

- id: nvidia-fs-transfers
  steps: [gds-checkpoint 4.3]
  command: grep -E 'IO stat|Reads|Writes' /proc/driver/nvidia-fs/stats
  look: >-
    Run it before and after a save or load. Old err counts mean nothing, and P2PDMA is not counted here. If there is no such
    file, choose "Don't know".
  text: Which numbers rose?
  answers:
    - {id: errors, label: err, finds: gds.io-errors}
    - {id: direct, label: "n and ok, but not err", rules_out: [gds.io-errors]}
    - {id: none, label: "None, with IO stats Enabled and P2PDMA off", finds: gds.compat-mode, rules_out: [gds.io-errors]}
    - {id: not-counted, label: "None, with IO stats Disabled or P2PDMA on", doubts: [gds.io-errors]}

- id: drive-numa-nodes
  steps: [gds-checkpoint 4.4]
  command: grep . /sys/class/nvme/*/device/numa_node
  look: >-
    The number for each drive below DIR. The GPU's own is under NUMA Affinity in nvidia-smi topo -m. If they show -1, choose
    "Don't know".
  text: Is a drive on the GPU's NUMA node?
  answers:
    - {id: far, label: "No: all have another number", suspects: [gds.topology]}
    - {id: near, label: "Yes: one has the same number", doubts: [gds.topology]}

- id: checkpoint-alignment
  steps: [gds-checkpoint 1.3]
  command: unzip -p FILE '*/.storage_alignment'
  look: The number that it prints, just before the next prompt. A file that does not have one is aligned to 64.
  text: How are the tensors aligned?
  answers:
    - {id: small, label: "Less than 4096, or: filename not matched", finds: gds.unaligned}
    - {id: aligned, label: 4096 or more, doubts: [gds.unaligned]}
